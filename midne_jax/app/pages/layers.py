"""Step 2: a network of genes from each matrix."""

from pathlib import Path
from typing import Any

from shiny import ui

import midne_jax
from midne_jax.app import steps
from midne_jax.app.shelf import MATRICES, Item
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import fields, more, number, onward, picker, picture, run, step
from midne_jax.options import ALPHA

_SCALES = {
    "Levels": ["counts", "log", "as-is"],
    "Methylation": ["beta", "centred", "percent", "m-value"],
    "Copy number": ["calls", "log-ratio", "copies"],
}
_BY_DEFAULT = {"": "By what was measured"}


def page() -> ui.TagList:
    """Lay out the page."""
    presets = {"default": "Each gene's best partners", "paper": "All significant pairs (the paper)"}
    scales = {group: dict(zip(names, names, strict=True)) for group, names in _SCALES.items()}
    corrections = {"fdr": "False discovery rate", "bonferroni": "Bonferroni", "none": "None"}
    return ui.TagList(
        step(
            "Infer a layer",
            "Levels are correlated. Methylation and copy number become events, for Fisher's test.",
            fields(
                picker("layer_matrix", "Matrix"), ui.input_select("layer_preset", "Keep", presets)
            ),
            ui.input_checkbox(
                "layer_intersect", "Use only the genes that all matrices have", width="100%"
            ),
            more(
                ui.input_select(
                    "layer_scale", "Scale", {"Automatic": {"": "Recognise it"}, **scales}
                ),
                ui.input_select(
                    "layer_features_in",
                    "Features in",
                    {"": "As their names tell", "rows": "rows", "columns": "columns"},
                ),
                number("layer_threshold", "Threshold of an event (β: 0.3)", step=0.05),
                ui.input_select(
                    "layer_correlation",
                    "Correlation",
                    _BY_DEFAULT | {"pearson": "Pearson", "spearman": "Spearman"},
                ),
                ui.input_select("layer_correction", "Correction", _BY_DEFAULT | corrections),
                number("layer_alpha", "Alpha", ALPHA, 0.01),
                number("layer_neighbours", "Neighbours of a gene (30)"),
                number("layer_min_correlation", "Min correlation", step=0.05),
                picker("layer_positions", "Positions: copy number drops pairs on one arm"),
            ),
            run("infer", "Infer the layer"),
            ui.input_action_button("preprocess", "Only preprocess"),
        ),
        step(
            "Look at a layer, and prune it",
            "Filtering makes a new layer, and keeps the old one.",
            fields(
                picker("filter_layer", "Layer"),
                number("filter_low", "Weights from"),
                number("filter_high", "To"),
                ui.input_select("filter_side", "Keep those", ["inside", "outside"]),
            ),
            run("filter", "Filter"),
            ui.output_ui("histograms"),
        ),
        step("Your layers", "", ui.output_ui("layer_shelf")),
        onward("Walk them", "3 Walk"),
    )


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    visit.picker("layer_matrix", *MATRICES)
    visit.picker("layer_positions", "positions", fixed={"": "None"})
    visit.picker("filter_layer", "layer", "drug_network")
    visit.shelf("layer_shelf", "layer", "drug_network", "preprocessed")

    def start(label: str, work: Any, **options: Any) -> None:
        matrix = visit.needed("layer_matrix", "There is no omics matrix yet. Add one under Data.")
        others: list[Item] = visit.having(*MATRICES) if visit.input.layer_intersect() else []
        common = visit.values("layer", "scale", "features_in", "threshold")
        visit.start(label, work, matrix, others, **common, **options)

    visit.on("preprocess")(lambda: start("Preprocessing", steps.preprocess))

    @visit.on("infer")
    def _infer() -> None:
        names = ("preset", "correlation", "correction", "alpha", "neighbours", "min_correlation")
        positions, matrix = visit.chosen("layer_positions"), visit.chosen("layer_matrix")
        by_arm = matrix and matrix.role in ("amplification", "deletion") and positions
        options = visit.values("layer", *names) | {"positions": by_arm.value if by_arm else None}
        start("Inferring the layer", steps.infer_layer, **options)

    @visit.on("filter")
    def _filter() -> None:
        layer = visit.needed("filter_layer", "There is no layer yet. Infer one, or add one.")
        ends, outside = (
            visit.values("filter", "low", "high"),
            visit.input.filter_side() == "outside",
        )
        visit.start("Filtering", steps.filter_layer, layer, **ends, outside=outside)

    @visit.view
    def histograms() -> ui.Tag | None:
        if (layer := visit.chosen("filter_layer")) is None:
            return None
        edges = (
            midne_jax.filter_edges(layer.value) if isinstance(layer.value, Path) else layer.value
        )
        return picture(steps.as_png(midne_jax.plots.plot_layer(edges)), "layer")
