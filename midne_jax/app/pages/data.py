"""Step 1: files."""

import re
import shutil
from functools import partial
from pathlib import Path

from shiny import ui

from midne_jax.app import steps
from midne_jax.app.shelf import KNOWLEDGE, MATRICES, MIDWAY
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import fields, hint, onward, step

_FORMATS = {
    "drugs": "A table with the columns gene, drug and perhaps action, such as inhibitor.",
    "signature": "Genes with signed weights, or a table of differential expression.",
    "orthologues": "MGI's report, an export of BioMart, or a column of genes for each species.",
    "gene_sets": "A GMT file: on each line a name, a description and the genes, between tabs.",
    "annotations": "Names of genes or drugs, and then columns to colour or shape the map by.",
    "positions": "A table with the columns gene, and arm or cytoband.",
    "layer": "An edge list: source, target and perhaps weight. Or edges.tsv from minie or pgrn.",
    "drug_network": "An edge list of drugs: source, target and perhaps weight.",
    "similarity": "A square table with a row for each seed, and the same names across.",
    "embedding": "Each node's name, and then its vector.",
    "projection": "Each node's name, and then its place on two or more axes.",
} | dict.fromkeys(MATRICES, "Genes in rows and samples in columns: CSV, TSV, xlsx or h5ad.")


def page() -> ui.TagList:
    """Lay out the page."""
    roles = {"Omics matrices": MATRICES, "Knowledge": KNOWLEDGE, "To enter midway": MIDWAY}
    return ui.TagList(
        step(
            "Add a file",
            "Say what it is, and then choose it. Only you see your files, until the app stops.",
            fields(ui.input_select("role", "What it is", roles), ui.input_file("upload", "File")),
            ui.output_ui("format"),
            ui.input_action_button("example", "Load a simulated cohort"),
        ),
        step("Your data", "", ui.output_ui("data_shelf")),
        onward("Make layers", "2 Layers"),
    )


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    visit.shelf("data_shelf", *MATRICES, *KNOWLEDGE, *MIDWAY)

    @visit.view
    def format() -> ui.Tag:
        return hint(_FORMATS[visit.input.role()])

    @visit.on("upload")
    def _upload() -> None:
        visit.workspace.require_idle()
        (file,), role = visit.input.upload(), visit.input.role()
        name = re.sub(r"[/\\\x00-\x1f]|^\.", "_", file["name"])[-60:] or "upload"
        path = shutil.move(file["datapath"], (folder := visit.workspace.new_folder()) / name)
        visit.workspace.start(
            f"Reading {name}", partial(steps.read_upload, role, Path(path)), folder
        )

    @visit.on("example")
    def _example() -> None:
        visit.start("Simulating", steps.load_example, folder=visit.workspace.new_folder())
