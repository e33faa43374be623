"""What every page has: the running step, its messages, and the dialogs to rename and delete."""

from shiny import reactive, ui

import omicnets
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import link, run


def page() -> ui.Tag:
    """Make the corner that shows messages and progress."""
    return ui.div(ui.output_ui("messages"), ui.output_ui("running"), id="status", role="status")


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    workspace, is_running = visit.workspace, reactive.value(False)

    @visit.view
    def messages() -> ui.Tag | None:
        progress, notes, error = visit.status()
        is_running.set(progress is not None)
        if not notes and not error:
            return None
        lines = [ui.p(note.text, class_="warning" if note.warning else None) for note in notes]
        lines += [ui.p(error, class_="error")] * bool(error)
        return ui.div(link("×", "dismiss", "", "close"), ui.div(*lines[::-1]), class_="box")

    @visit.view
    def running() -> ui.Tag | None:
        # Apart from the bar, so that the button is not replaced under a click.
        cancel = link("Cancel", "cancel", "", "btn btn-sm btn-outline-secondary")
        return ui.div(ui.output_ui("bar"), cancel, class_="box busy") if is_running() else None

    @visit.view
    def bar() -> ui.TagList | None:
        if (progress := visit.status()[0]) is None:
            return None
        return ui.TagList(progress.label, ui.tags.progress(value=progress.share or None))

    visit.on("cancel")(workspace.cancel)
    visit.on("go")(lambda: ui.update_navset("page", visit.input.go()))
    visit.on("refused")(lambda: workspace.fail(omicnets.InputError(visit.input.refused())))

    @visit.on("dismiss")
    def _dismiss() -> None:
        workspace.messages, workspace.error = (), ""

    @visit.on("rename")
    def _ask_for_a_name() -> None:
        item = visit.needed("rename", "That item is gone.")
        name = ui.input_text("new_name", "New name", item.name, width="100%", update_on="blur")
        buttons = [ui.modal_button("Cancel"), run("confirm_rename", "Rename")]
        ui.modal_show(ui.modal(name, footer=buttons, fade=False))

    @visit.on("confirm_rename")
    def _rename() -> None:
        ui.modal_remove()
        workspace.rename(
            visit.needed("rename", "That item is gone."), visit.input.new_name().strip()
        )

    @visit.on("delete")
    def _ask_if_sure() -> None:
        question = f"Delete {visit.needed('delete', 'That item is gone.').name}?"
        buttons = [ui.modal_button("Keep it"), run("confirm_delete", "Delete")]
        ui.modal_show(
            ui.modal(question, " What was made from it stays.", footer=buttons, fade=False)
        )

    @visit.on("confirm_delete")
    def _delete() -> None:
        ui.modal_remove()
        workspace.remove(visit.needed("delete", "That item is gone."))
