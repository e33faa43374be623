"""Preprocessing, step by step: the function behind `minie prepare`."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Literal, get_args

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from minie_jax.metabolism.measurements import read_metabolites
from minie_jax.metabolism.reactions import read_reactions, require_metabolites
from minie_jax.options import (
    DEVIATIONS,
    DOUBLET_SCORE,
    DYNAMIC_GENES,
    MIN_CELLS,
    MIN_GENES,
    MITO_DEVIATIONS,
    Preset,
)
from minie_jax.preparation.cells import choose_cells, describe_rows, name_samples
from minie_jax.preparation.genes import choose_genes, describe_choice, read_knowledge
from minie_jax.preparation.report import render_report
from omicnets import __version__
from omicnets.compute.stats import false_discovery_rates
from omicnets.errors import (
    InputError,
    require_choice,
    require_number,
    require_seed,
    require_whole_number,
)
from omicnets.io.files import PathLike
from omicnets.io.matrix import LOGGED, MODELLED, Axis, Matrix, Merging, Reading
from omicnets.io.name_lists import SIGNIFICANT, NameSource, select_names, unless_all
from omicnets.io.results import whole_file, write_table, write_text
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.names import match_name, pair_names
from omicnets.network.table import Network, NetworkSource
from omicnets.preprocess.blocks import column_blocks, dense, row_totals
from omicnets.preprocess.dynamic import Series, change_p_values, series_of, summed_distances
from omicnets.preprocess.quality import KEPT, Rules, count_detections
from omicnets.preprocess.samples import StudySource, collect, list_sources
from omicnets.preprocess.scale import (
    Scale,
    Scaling,
    are_rescaled,
    by_depth,
    choose_scaling,
    recognise_scale,
)
from omicnets.runs.inputs import require_new_file
from omicnets.runs.notes import counted, keep_notes, note, warn
from omicnets.timecourse.course import TimeCourse
from omicnets.timecourse.loading import read_design

Ranking = Literal["change", "variance"]


def prepare(
    data: StudySource,
    *,
    obs: TableSource | None = None,
    time: str | None = None,
    condition: str | None = None,
    sample: str | None = None,
    bulk: bool = False,
    genes: int = DYNAMIC_GENES,
    keep: PathLike | Iterable[PathLike] = (),
    regulators: NameSource | None = None,
    known: NetworkSource | None = None,
    rank_by: Ranking | None = None,
    metabolites: TableSource | None = None,
    reactions: TableSource | None = None,
    metabolite_ids: TableSource | None = None,
    gene_ids: TableSource | None = None,
    scale: Scale | None = None,
    features_in: Axis | None = None,
    layer: str | None = None,
    genome: str | None = None,
    merge_repeats: Merging | None = None,
    column: ColumnRoles = None,
    preset: Preset = "default",
    min_genes: int = MIN_GENES,
    min_cells: int = MIN_CELLS,
    deviations: float | None = None,
    mito_deviations: float | None = None,
    doublet_score: float = DOUBLET_SCORE,
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> anndata.AnnData:
    """Filter cells, remove doublets, normalise, and choose the genes that change most over time.

    The result has the log values of the genes to model, which `var["modelled"]` marks, and of the
    other enzymes that Γ needs. Give it to `infer`.

    Parameters
    ----------
    data
        Raw counts: one matrix, as for `infer`; a list of paths; or a dict of matrices by name.
    obs
        The sheet: a row for each cell or bulk sample, or for each of several matrices of cells.
    time, condition, metabolites, reactions, metabolite_ids, gene_ids
        As for `infer`.
    features_in, layer, genome, merge_repeats, column
        Likewise, but an AnnData's raw counts are found in a layer or in `.raw` if X has none.
    sample
        The column that names each cell's library. By default that is its matrix, a column
        `sample`, or else its condition and time.
    bulk
        The samples are bulk, and so none is filtered.
    genes, keep
        How many genes to choose, and others to model in any case: names, or a file of them.
    regulators
        Those of these genes that change are modelled too, up to half as many as `genes`. By
        default they are the transcription factors of human or mouse, and `"all"` adds none.
    known
        A known network. Its regulators count among those, and their targets that change are
        modelled too, again up to half as many as `genes`.
    rank_by
        `change` between consecutive times, or `variance`, which is the default with no sheet.
    scale
        With `log` or `as-is`, the values are clean already, and only the genes are chosen.
    preset
        By default a cell is judged against the cells of its sample that are most like it. `paper`
        judges it against the whole sample, which removes the largest and the smallest cell types.
    min_genes, min_cells
        A cell needs more genes than the one, and a gene as many cells as the other.
    deviations, mito_deviations
        The median absolute deviations by which a cell's genes and total count may stray from
        those, and by which its mitochondrial share may exceed them. The preset sets both.
    doublet_score
        The highest doublet score to keep. With 1, no cell is removed for its score.
    out, force
        An h5ad file to write, with a report beside it, and whether it may replace one.

    Returns
    -------
    anndata.AnnData
        The cells that pass, by the chosen genes. `uns["prepare"]` has each cell's quality and each
        gene's rank.

    Examples
    --------
    >>> cells = prepare(sorted(Path("counts").iterdir()), obs="samples.csv")  # doctest: +SKIP
    """
    require_choice("--preset", preset, get_args(Preset))
    deviations = DEVIATIONS[preset] if deviations is None else deviations
    if mito_deviations is None:
        mito_deviations = MITO_DEVIATIONS[preset]
    rules = Rules(
        require_whole_number("--min-genes", min_genes, least=0),
        require_number("--deviations", deviations, least=0.1, most=np.inf),
        require_number("--mito-deviations", mito_deviations, least=0.1, most=np.inf),
        require_number("--doublet-score", doublet_score, least=0, most=1),
        by_peers=preset != "paper",
    )
    genes, seed = require_whole_number("--genes", genes, least=1), require_seed(seed)
    min_cells = require_whole_number("--min-cells", min_cells, least=1)
    for option, value, kind in [("--rank-by", rank_by, Ranking), ("--scale", scale, Scale)]:
        require_choice(option, value, get_args(kind))
    require_metabolites(metabolites, reactions, metabolite_ids, gene_ids)
    kept_lists = [keep] if isinstance(keep, str | os.PathLike) else list(keep)
    inputs = [
        *filter(os.path.isfile, kept_lists),
        *(s for _, s in list_sources(data)),
        obs,
        unless_all(regulators),
        Network.file_of(known),
        metabolites,
        reactions,
        metabolite_ids,
        gene_ids,
    ]
    files = None if out is None else _checked_files(Path(out), inputs, force)

    with keep_notes(quiet=quiet) as notes:
        titles = (time or "time", *(condition or "condition").split("+"), *filter(None, [sample]))
        is_clean = scale in ("log", "as-is")
        reading = Reading(
            features_in, layer, genome, merge_repeats, design=titles, wants_counts=not is_clean
        )
        with assigning(column):
            study = collect(data, obs, reading, sample=sample, bulk=bulk)
            matrix = study.matrix
            rank_by = rank_by or ("change" if matrix.sheet is not None or time else "variance")
            course = read_design(
                matrix,
                study.whole_sheet,
                time=time or ("time" if rank_by == "change" else None),
                condition=condition,
                remedy="Give the column of times with --time, or add --rank-by variance.",
            )
            _series(course, np.arange(len(matrix.rows)), rank_by)  # refused before the long work
            wanted = [name for given in kept_lists for name in _genes_to_keep(given, matrix)]
            by_default = "all" if preset == "paper" else None
            knowledge = read_knowledge(
                matrix, by_default if regulators is None else regulators, known
            )
            enzymes, matches = [], None
            if metabolites is not None:
                names = read_metabolites(metabolites, course, merge_repeats).names
            if reactions is not None:
                ids = {"metabolite_ids": metabolite_ids, "gene_ids": gene_ids}
                links, matches = read_reactions(
                    reactions, matrix.columns, names, **ids, aliases=matrix.aliases
                )
                enzymes = list(links["source"])

        quality, rows = None, np.argsort(course.samples, kind="stable")
        if bulk or is_clean:
            scaling = choose_scaling(matrix.values, scale, matrix.origin)
            seen = count_detections(matrix.values) > 0
        elif not _has_raw_counts(matrix, scale):
            scaling = Scaling("counts", np.ones(len(rows)))
            seen = count_detections(matrix.values) > 0
        else:
            samples = name_samples(study, course, sample)
            quality = choose_cells(matrix, samples, rules, seed)
            is_kept = (quality["verdict"] == KEPT).to_numpy()
            rows, seen = rows[is_kept[rows]], count_detections(matrix.values, is_kept) >= min_cells
            note(f"{seen.sum():,} of {len(seen):,} genes are in {min_cells:,} cells or more.")
            scaling = _by_depth_of_kept(matrix, is_kept, seen, scale)
        series = _series(course, rows, rank_by)
        ranking = _ranked_genes(matrix, rows, np.flatnonzero(seen), scaling, series)
        dynamic = _dynamic(matrix, rows, ranking, scaling, series, knowledge.genes)
        var = choose_genes(ranking, genes, wanted, enzymes, knowledge, dynamic)
        values = matrix.values[:, pd.Index(matrix.columns).get_indexer(var.index)]
        values = scaling.applied(values)[rows]
        result = anndata.AnnData(
            sparse.csr_matrix(values) if sparse.issparse(values) else values,
            obs=describe_rows(
                study, [*titles[1:], *course.design_columns[1].split("+")], quality, rows
            ),
            var=var.assign(**_ids_of(var.index, matrix.aliases)),
        )
        note(
            f"Chose {counted(var[MODELLED].sum(), 'gene')} to model, and kept "
            f"{counted((~var[MODELLED]).sum(), 'other enzyme')} for Γ, in "
            f"{counted(len(rows), 'sample' if bulk else 'cell')}. {describe_choice(var)}".strip()
        )
    settings = {"genes": genes, "rank_by": rank_by, "min_cells": min_cells, **asdict(rules)}
    if scaling.scale != "as-is" or matrix.is_logged:
        result.uns[LOGGED] = {"base": None}
    result.uns["prepare"] = {
        "settings": settings
        | {"preset": preset, "seed": seed, "bulk": bulk, "package_version": __version__},
        "ranking": ranking.to_frame(),
        **({} if quality is None else {"quality": quality}),
    }
    if files is not None:
        page = render_report(result, matches, notes)
        with whole_file(files[0]) as staged:
            result.write_h5ad(staged)
        write_text(files[1], page)
        if matches is not None:
            write_table(files[2], matches)
    return result


def _checked_files(out: Path, inputs: list[object], force: bool) -> list[Path]:
    """Give the paths of the result, its report and its table of matches."""
    if out.suffix.lower() != ".h5ad":
        raise InputError(f"--out is {out}. Name an h5ad file, such as prepared.h5ad.")
    files = [out, out.with_suffix(".html"), out.with_suffix(".matches.tsv")]
    for file in files:
        require_new_file(file, inputs, force=force)
    return files


def _genes_to_keep(given: PathLike, matrix: Matrix) -> list[str]:
    """Read a file of names, or names between commas."""
    known, aliases = matrix.columns, matrix.aliases
    is_name = isinstance(given, str) and pair_names([given], known, aliases)
    if not is_name and (not isinstance(given, str) or os.path.exists(given) or "/" in given):
        return select_names(given, known, "genes to keep", aliases)
    names = [str(given)] if is_name else filter(None, map(str.strip, str(given).split(",")))
    return [match_name(n, known, what="gene", origin="--keep", aliases=aliases) for n in names]


def _ids_of(genes: pd.Index, aliases: dict[str, str]) -> dict[str, np.ndarray]:
    """Give a column of the genes' other names, so that lists can still use those."""
    first = {name: alias for alias, name in reversed(aliases.items())}
    ids = np.array([first.get(name, "") for name in genes], dtype=object)
    return {"id": ids} if any(ids) else {}


def _has_raw_counts(matrix: Matrix, scale: Scale | None) -> bool:
    """Refuse logs. Counts that are scaled already have no quality to judge, but can be logged."""
    if recognise_scale(matrix.values, scale, matrix.origin)[0] != "counts":
        raise InputError(
            f"{matrix.origin} looks normalised, and quality control needs raw counts. Give those "
            "(--layer names them in an h5ad), or add --scale as-is to only rank genes."
        )
    if is_scaled := are_rescaled(matrix.values):
        warn(
            f"{matrix.origin} does not hold raw counts: they are scaled to one total already. "
            "So no cell is filtered, and the values are only logged. For quality control, give "
            "the raw counts (--layer names them in an h5ad)."
        )
    return not is_scaled


def _by_depth_of_kept(
    matrix: Matrix, cells: np.ndarray, genes: np.ndarray, scale: Scale | None
) -> Scaling:
    if not recognise_scale(matrix.values, scale, matrix.origin)[1]:
        return choose_scaling(matrix.values, scale, matrix.origin)
    return by_depth(row_totals(matrix.values, genes) * cells, matrix.origin)


def _series(course: TimeCourse, rows: np.ndarray, rank_by: Ranking) -> Series | None:
    if rank_by == "variance":
        return None
    assert course.time is not None
    series = series_of(course.condition[rows], course.time[rows])
    if max(map(len, series)) < 2:
        raise InputError(
            "No condition has two times, so no gene can be seen to change. Check --time and "
            "--condition (a condition is a whole time series), or add --rank-by variance."
        )
    return series


def _ranked_genes(
    matrix: Matrix, rows: np.ndarray, columns: np.ndarray, scaling: Scaling, series: Series | None
) -> pd.Series:
    """Score these genes in these rows, best first."""
    if not len(columns):
        raise InputError(f"{matrix.origin}: no gene is in enough cells. Lower --min-cells.")
    if series is None:
        warn("Genes are ranked by their variance, and not by their change over time.")
    # Genes that are about as sparse share a block, whose common zeros then cost nothing.
    columns = columns[np.argsort(count_detections(matrix.values)[columns], kind="stable")]
    scores = []
    for block in column_blocks(matrix.values, columns):
        values = dense(scaling.applied(block)[rows])
        scores.append(
            np.ma.masked_invalid(values).var(axis=0, dtype=float).filled(0)
            if series is None
            else summed_distances(values, series)
        )
    names = pd.Index(matrix.columns, name="gene", dtype=object)[columns]
    ranking = pd.Series(np.concatenate(scores), names, name="score").round(7).sort_index()
    return ranking.sort_values(ascending=False, kind="stable")


def _dynamic(
    matrix: Matrix,
    rows: np.ndarray,
    scores: pd.Series,
    scaling: Scaling,
    series: Series | None,
    among: set[str],
) -> list[str]:
    """Pick out those of some genes that change by more than chance, best first.

    Without replicates there is no test, and they must be in the upper half of the ranking.
    """
    names = scores.index[scores.index.isin(among) & (scores > 0)]
    if series is None or len(rows) < 2 * sum(map(len, series)) or names.empty:
        return list(names[scores[names] >= scores.median()])
    blocks = column_blocks(matrix.values, pd.Index(matrix.columns).get_indexer(names))
    p_values = [change_p_values(dense(scaling.applied(block)[rows]), series) for block in blocks]
    return list(names[false_discovery_rates(np.concatenate(p_values)) <= SIGNIFICANT])
