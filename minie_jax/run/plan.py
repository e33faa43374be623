"""Reading and checking all that a run is given, before any long work."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from minie_jax.chains.schedule import Schedule
from minie_jax.metabolism.measurements import read_metabolites
from minie_jax.metabolism.reactions import read_reactions, require_metabolites
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.options import MAX_GENES, OVERRIDES, Options, choose_options
from minie_jax.problem.edge_prior import choose_candidates, likely_regulators
from minie_jax.problem.extensions import Extensions
from minie_jax.problem.hyperparameters import checked_prior
from minie_jax.problem.informed import inform
from minie_jax.problem.inputs import CheckedInputs
from minie_jax.problem.knockouts import read_knockouts
from minie_jax.problem.time_grid import lay_out
from minie_jax.run.request import Request
from minie_jax.run.versioning import MODEL_VERSION
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.io.name_lists import unless_all
from omicnets.io.roles import assigning
from omicnets.io.sizes import require_memory
from omicnets.knowledge.known import read_regulators_and_known
from omicnets.knowledge.learning import learn
from omicnets.network.table import Network
from omicnets.runs.identity import fingerprint
from omicnets.runs.inputs import describe_inputs, files_read
from omicnets.runs.notes import Note, keep_notes
from omicnets.timecourse.loading import load_time_course

_BYTES_AN_ENTRY = 50  # of a chain's summaries and state, for each edge and each cell
_SHARD = re.compile(r"\s*(\d+)\s*/\s*(\d+)\s*")


@dataclass(frozen=True)
class Run:
    """An inference that is ready to sample."""

    checked: CheckedInputs
    schedule: Schedule
    choices: dict[str, Any]  # the settings beyond the options and the schedule
    inputs: dict[str, dict[str, str]]  # the files' names and checksums
    notes: list[Note]  # from reading them
    identity: str  # the same for all its shards, and for any number of samples
    model: str | None = None  # the version of the code that is to sample it
    files: Sequence[Path] = ()  # that this process has read for it

    @property
    def settings(self) -> dict[str, Any]:
        """All that was chosen, for the record."""
        model = asdict(self.checked.options) | {"hyperparameters": asdict(self.checked.hyper)}
        return self.choices | model | asdict(self.schedule)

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
        chains, checked = self.schedule.chains / self.schedule.shards, self.checked
        entries = checked.candidates.listed.size + len(checked.course.samples)
        remedy = "Lower --chains, or share them with --shard."
        require_memory(_BYTES_AN_ENTRY * chains * entries, f"{chains:,.0f} chains", remedy, allowed)


def plan_run(given: Request) -> Run:
    """Read the files, and check every argument."""
    options = choose_options(given.preset, **{name: getattr(given, name) for name in OVERRIDES})
    schedule = _schedule(given, options)
    if (given.moves or given.terms or given.evidence) and options.sampler != "collapsed":
        raise InputError(
            "Moves, terms and evidence of your own join the default sampler. Drop the preset."
        )
    if given.known is not None and options.sampler != "collapsed":
        raise InputError("The paper's model learns nothing from --known. Drop it or --preset.")
    with keep_notes(quiet=given.quiet) as notes, assigning(given.column):
        checked, beliefs = _read_inputs(given, options)
    if checked.knowledge is not None and checked.knowledge.is_useful:
        schedule = schedule.shortened(len(checked.course.genes), warmup=given.warmup is None)
        options = replace(options, warmup=schedule.warmup)
        checked = replace(checked, options=options)
    course, knockouts = checked.course, checked.knockouts
    choices = {
        "preset": given.preset,
        "mode": checked.time_grid.mode,
        "likelihood": "exact" if checked.time_grid.is_exact else "approximate",
        "time": course.design_columns[0],
        "condition": course.design_columns[1],
        "perturbations": list(course.perturbations),
        "knockouts": {c: list(row.index[row]) for c, row in knockouts.iterrows() if row.any()},
        "scale": course.scale,
        **checked.extensions.described(),
    }
    whole = replace(schedule, samples=None, shard=1, shards=1)
    identity = fingerprint(
        MODEL_VERSION,
        choices,
        asdict(options),
        asdict(checked.hyper),
        asdict(whole),
        *checked.contents(),
        *beliefs,
    )
    sources = {
        "expression": given.data,
        "obs": given.obs,
        "pseudotime": given.pseudotime,
        "metabolites": given.metabolites,
        "reactions": given.reactions,
        "metabolite_ids": given.metabolite_ids,
        "gene_ids": given.gene_ids,
        "regulators": unless_all(given.regulators),
        "known": Network.file_of(given.known),
        "prior": Network.file_of(given.prior),
        "genes": given.genes,
    }
    inputs, files = describe_inputs(sources), files_read(sources.values())
    return Run(checked, schedule, choices, inputs, notes, identity, MODEL_VERSION, files)


def _schedule(given: Request, options: Options) -> Schedule:
    chains, samples = require_whole_number("--chains", given.chains, least=1), given.samples
    shard = shards = 1
    if given.shard is not None:
        parsed = _SHARD.fullmatch(str(given.shard))
        shard, shards = map(int, parsed.groups()) if parsed else (0, 0)
        if not 1 <= shard <= shards:
            raise InputError(f"--shard is {given.shard!r}. Write I/N, with I from 1 to N.")
        if shards > chains:
            raise InputError(f"{shards} shards need as many --chains, and there are {chains}.")
        if samples is None:
            raise InputError("Shards cannot agree on when to stop. Fix that with --samples.")
    if samples is not None:
        samples = require_whole_number("--samples", samples, least=1)
    seed = require_seed(given.seed)
    return Schedule(seed, chains, options.warmup, samples, options.sampler, shard, shards)


def _read_inputs(given: Request, options: Options) -> tuple[CheckedInputs, list[object]]:
    """Also give what the user believes of the edges. What is learned from it varies by rounding."""
    reactions, perturbations = given.reactions, given.perturbation
    ids = {"metabolite_ids": given.metabolite_ids, "gene_ids": given.gene_ids}
    hyper = checked_prior(
        "hyperparameters", given.hyperparameters or Hyperparameters(), Hyperparameters
    )
    require_metabolites(given.metabolites, reactions, *ids.values())
    course = load_time_course(
        given.data,
        obs=given.obs,
        time=given.time,
        condition=given.condition,
        pseudotime=given.pseudotime,
        genes=given.genes,
        scale=given.scale,
        features_in=given.features_in,
        layer=given.layer,
        genome=given.genome,
        merge_repeats=given.merge_repeats,
        perturbations=[perturbations] if isinstance(perturbations, str) else perturbations,
        max_genes=MAX_GENES,
        average_others=reactions is not None,
    )
    time_grid = lay_out(course, options, bulk=given.bulk)
    measured = links = matches = None
    if given.metabolites is not None:
        measured = read_metabolites(given.metabolites, course, given.merge_repeats)
    names = [] if measured is None else measured.names
    knockouts = read_knockouts(course, given.knockout or {})
    is_even = given.regulators is not None or given.preset == "paper"
    favoured = set() if is_even else likely_regulators(course, names, knockouts)
    allowed, known = read_regulators_and_known(
        unless_all(given.regulators), given.known, course, [*names, *course.perturbations]
    )
    candidates = plain = choose_candidates(
        course, names, allowed, given.prior, options, favoured, learns=known is not None
    )
    knowledge = None
    if known is not None:
        knowledge = learn(
            course,
            known,
            [gene for gene in course.genes if allowed is None or gene in allowed],
            cofluctuation=options.cofluctuation and not given.bulk,
            favoured=favoured,
            knocked_out=knockouts.columns[knockouts.any()],
        )
        candidates = inform(plain, knowledge)
    if not candidates.probability.any():
        raise InputError("There is no edge to infer. Give at least two genes, and allow some edge.")
    if reactions is not None:
        others = course.other_genes.drop(columns=names, errors="ignore")
        links, matches = read_reactions(
            reactions, [*course.genes, *others], names, **ids, aliases=course.aliases
        )
        course = replace(course, other_genes=others.loc[:, others.columns.isin(links["source"])])
    extensions = Extensions.of(
        given.moves,
        given.terms,
        given.evidence,
        grid=time_grid.for_kernels(hyper),
        hyper=hyper,
        slots=candidates.pinned(options.max_parents).shape[1],
        targets=course.genes,
        sources=list(candidates.sources),
    )
    checked = CheckedInputs(
        course,
        time_grid,
        candidates,
        measured,
        links,
        matches,
        knockouts,
        options,
        hyper,
        extensions,
        knowledge,
    )
    return checked, [plain.sources, plain.probability, known, candidates.sources]
