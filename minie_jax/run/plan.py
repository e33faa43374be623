"""Reading and checking all that a run is given, before any long work."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from minie_jax.chains.schedule import Schedule
from minie_jax.metabolism.measurements import read_metabolites
from minie_jax.metabolism.reactions import read_reactions, require_metabolites
from minie_jax.options import MAX_GENES, OVERRIDES, Options, choose_options
from minie_jax.problem.edge_prior import choose_candidates, read_knockouts
from minie_jax.problem.inputs import CheckedInputs
from minie_jax.problem.time_grid import lay_out
from minie_jax.run.versioning import MODEL_VERSION, TracedMove
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.io.archives import read_archive, write_archive
from omicnets.io.roles import assigning
from omicnets.io.sizes import require_memory
from omicnets.network.table import Network
from omicnets.runs.identity import fingerprint
from omicnets.runs.inputs import describe_inputs, files_read
from omicnets.runs.notes import Note, keep_notes
from omicnets.timecourse.loading import load_time_course

_COURSE = ["obs", "time", "condition", "pseudotime", "genes", "scale", "features_in"]
_COURSE += ["layer", "genome", "merge_repeats"]
_FILES = ["obs", "pseudotime", "metabolites", "reactions", "metabolite_ids", "gene_ids"]
_FILES += ["regulators", "prior", "genes"]
_BYTES_AN_ENTRY = 50  # of a chain's summaries and state, for each edge and each cell
_SHARD = re.compile(r"\s*(\d+)\s*/\s*(\d+)\s*")


@dataclass(frozen=True)
class Run:
    """An inference that is ready to sample."""

    study: CheckedInputs
    schedule: Schedule
    choices: dict[str, Any]  # the settings beyond the options and the schedule
    inputs: dict[str, dict[str, str]]  # the files' names and checksums
    notes: list[Note]  # from reading them
    identity: str  # the same for all its shards, and for any number of samples
    model: str | None = None  # the version of the code that is to sample it
    # These two hold for this process alone, and are not saved.
    files: Sequence[Path] = ()  # that it has read
    moves: tuple[TracedMove, ...] = ()

    @property
    def settings(self) -> dict[str, Any]:
        """All that was chosen, for the record."""
        return self.choices | asdict(self.study.options) | asdict(self.schedule)

    @property
    def fingerprint(self) -> str:
        """What tells its folder from that of another run or shard."""
        shard, shards = self.schedule.shard, self.schedule.shards
        return self.identity if shards == 1 else fingerprint(self.identity, shard, shards)

    def rescheduled(self, **changes: Any) -> "Run":
        """Give the same run with another shard or number of samples."""
        return replace(self, schedule=replace(self.schedule, **changes))

    def require_memory(self, allowed: float | None = None) -> None:
        """Refuse more chains than fit in so many bytes, by default those of this process."""
        chains, study = self.schedule.chains / self.schedule.shards, self.study
        entries = study.candidates.listed.size + len(study.course.samples)
        remedy = "Lower --chains, or share them with --shard."
        require_memory(_BYTES_AN_ENTRY * chains * entries, f"{chains:,.0f} chains", remedy, allowed)

    def save(self, path: Path) -> None:
        """Write it as one file."""
        saved = {name: part for name, part in vars(self).items() if name not in ("files", "moves")}
        write_archive(path, saved | {"study": self.study.to_record()})

    @classmethod
    def load(cls, path: Path) -> "Run":
        """Read what was saved."""
        stored = read_archive(path)
        parts = {
            "study": CheckedInputs.from_record(stored["study"]),
            "schedule": Schedule(**stored["schedule"]),
            "notes": [Note(**entry) for entry in stored["notes"]],
        }
        return cls(**stored | parts)


def plan_run(given: Mapping[str, Any]) -> Run:
    """Take the arguments of `infer`, by name."""
    options = choose_options(given["preset"], **{name: given[name] for name in OVERRIDES})
    schedule = _schedule(given, options)
    if given["moves"] and options.sampler != "collapsed":
        raise InputError("Moves of your own join the default sampler's. Drop the preset.")
    with keep_notes(quiet=given["quiet"]) as notes, assigning(given["column"]):
        study = _read_study(given, options)
    course, knockouts = study.course, study.knockouts
    slots = study.candidates.pinned(options.max_parents).shape[1]
    moves = tuple(TracedMove.of(move, slots) for move in given["moves"])
    choices = {
        "preset": given["preset"],
        "mode": study.layout.mode,
        "likelihood": "exact" if study.layout.is_exact else "approximate",
        "time": course.design_columns[0],
        "condition": course.design_columns[1],
        "perturbations": list(course.perturbations),
        "knockouts": {c: list(row.index[row]) for c, row in knockouts.iterrows() if row.any()},
        "scale": course.scale,
        "moves": [f"{move.name} {move.digest}" for move in moves],
    }
    whole = replace(schedule, samples=None, shard=1, shards=1)
    identity = fingerprint(
        MODEL_VERSION, choices, asdict(options), asdict(whole), *study.contents()
    )
    sources = {"expression": given["data"]} | {name: given[name] for name in _FILES}
    sources["prior"] = Network.file_of(sources["prior"])
    inputs, files = describe_inputs(sources), files_read(sources.values())
    return Run(study, schedule, choices, inputs, notes, identity, MODEL_VERSION, files, moves)


def _schedule(given: Mapping[str, Any], options: Options) -> Schedule:
    chains, samples = require_whole_number("--chains", given["chains"], least=1), given["samples"]
    shard = shards = 1
    if given["shard"] is not None:
        parsed = _SHARD.fullmatch(str(given["shard"]))
        shard, shards = map(int, parsed.groups()) if parsed else (0, 0)
        if not 1 <= shard <= shards:
            raise InputError(f"--shard is {given['shard']!r}. Write I/N, with I from 1 to N.")
        if shards > chains:
            raise InputError(f"{shards} shards need as many --chains, and there are {chains}.")
        if samples is None:
            raise InputError("Shards cannot agree on when to stop. Fix that with --samples.")
    if samples is not None:
        samples = require_whole_number("--samples", samples, least=1)
    seed = require_seed(given["seed"])
    return Schedule(seed, chains, options.warmup, samples, options.sampler, shard, shards)


def _read_study(given: Mapping[str, Any], options: Options) -> CheckedInputs:
    reactions, perturbations = given["reactions"], given["perturbation"]
    ids = {name: given[name] for name in ("metabolite_ids", "gene_ids")}
    require_metabolites(given["metabolites"], reactions, *ids.values())
    course = load_time_course(
        given["data"],
        **{name: given[name] for name in _COURSE},
        perturbations=[perturbations] if isinstance(perturbations, str) else perturbations,
        max_genes=MAX_GENES,
        average_others=reactions is not None,
    )
    layout = lay_out(course, options, bulk=given["bulk"])
    measured = links = matches = None
    if given["metabolites"] is not None:
        measured = read_metabolites(given["metabolites"], course, given["merge_repeats"])
    names = [] if measured is None else measured.names
    candidates = choose_candidates(course, names, given["regulators"], given["prior"], options)
    if reactions is not None:
        others = course.other_genes.drop(columns=names, errors="ignore")
        links, matches = read_reactions(
            reactions, [*course.genes, *others], names, **ids, aliases=course.aliases
        )
        course = replace(course, other_genes=others.loc[:, others.columns.isin(links["source"])])
    knockouts = read_knockouts(course, given["knockout"] or {})
    return CheckedInputs(course, layout, candidates, measured, links, matches, knockouts, options)
