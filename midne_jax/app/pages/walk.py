"""Step 3: join the layers and the drugs, and walk from every node."""

from shiny import ui

import omicnets
from midne_jax.app import steps
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import fields, more, number, onward, picker, plain_table, run, step
from midne_jax.options import PRESETS

_SETTINGS = {
    "restart": "Restart, r",
    "delta": "Jumps between layers, δ",
    "lambda": "Steps to and from drugs, λ",
    "tau": "Shares of a restart, τ",
    "jumps": "Shares of jumps",
    "weighted": "Weighted",
    "coupling": "A jump lands on",
    "drug_side": "Drug side",
}


def page() -> ui.TagList:
    """Lay out the page."""
    default = PRESETS["default"]
    couplings = {"same-gene": "The same gene", "neighbour": "It, or a neighbour"}
    return ui.TagList(
        step(
            "Walk the network",
            "A walker moves along edges, between layers and to drugs, and often returns to its "
            "seed. The nodes that it visits most are the seed's neighbours.",
            ui.input_checkbox_group("walk_layers", "Layers", [], inline=True, width="100%"),
            fields(
                picker("walk_drugs", "Drug targets"),
                picker("walk_side", "Drugs are linked to"),
                picker("walk_orthologues", "Orthologues"),
            ),
            more(
                number("walk_restart", _SETTINGS["restart"], default.restart, 0.05),
                number("walk_delta", _SETTINGS["delta"], default.delta, 0.05),
                number("walk_lambda_", _SETTINGS["lambda"], default.lambda_, 0.05),
                ui.input_text(
                    "walk_tau", _SETTINGS["tau"], placeholder="Even; or 2,1,1", update_on="blur"
                ),
                ui.input_text(
                    "walk_jumps",
                    "Layer transition matrix",
                    placeholder="Even; or 0,1,1; 3,0,1; 1,1,0",
                    update_on="blur",
                ),
                ui.input_select("walk_coupling", _SETTINGS["coupling"], couplings),
                ui.input_checkbox_group("walk_directed", "Directed layers", [], inline=True),
                ui.div(
                    ui.input_checkbox("walk_weighted", "Use the weights", True),
                    ui.input_checkbox("walk_matrix", "Keep the whole matrix"),
                ),
            ),
            run("walk", "Walk"),
        ),
        step(
            "Your walks",
            "A download is a folder that midne app, and every other command, can open.",
            ui.output_ui("walk_shelf"),
            ui.output_ui("walk_settings"),
        ),
        onward("Map and cluster", "4 Map"),
    )


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    sides = {"virtual": "A virtual node each", "bare": "Only their targets"}
    visit.boxes("walk_layers", "layer")
    visit.boxes("walk_directed", "layer", tick_new=False)
    visit.picker("walk_drugs", "drugs", fixed={"": "No drugs"})
    visit.picker("walk_side", "drug_network", fixed=sides)
    visit.picker("walk_orthologues", "orthologues", fixed={"": "One species"})
    visit.shelf("walk_shelf", "walk")

    @visit.on("walk")
    def _walk() -> None:
        if not (layers := visit.ticked("walk_layers")):
            raise omicnets.InputError("Tick at least one layer. Make them under Layers.")
        visit.workspace.require_idle()
        drugs, side = visit.chosen("walk_drugs"), visit.chosen("walk_side")
        orthologues = visit.chosen("walk_orthologues")
        names = ("restart", "delta", "lambda_", "tau", "jumps", "coupling", "weighted", "matrix")
        directed = set(visit.input.walk_directed())
        visit.start(
            "Walking",
            steps.walk,
            layers,
            folder=visit.workspace.new_folder(),
            drugs=drugs and drugs.value,
            drug_side=drugs and (side.value if side else visit.input.walk_side()),
            orthologues=orthologues and orthologues.value,
            directed=[layer.name for layer in layers if layer.id in directed],
            **visit.values("walk", *names),
        )

    @visit.view
    def walk_settings() -> ui.Tag | None:
        walks = visit.having("walk")
        settings = [visit.workspace.walks[item.id].record["settings"] for item in walks]
        rows = [
            [label, *(_text(s.get(name)) for s in settings)] for name, label in _SETTINGS.items()
        ]
        return plain_table(["Setting", *(item.name for item in walks)], rows) if walks else None


def _text(value: object) -> str:
    if isinstance(value, list):
        return ("; " if value and isinstance(value[0], list) else ", ").join(
            map(_text, value)
        ) or "even"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3g}" if isinstance(value, float) else str(value or "even")
