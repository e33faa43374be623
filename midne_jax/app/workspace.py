"""Each visitor's own items, files and running step. They outlast a reload, and not the server."""

import re
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import midne_jax
import omicnets
from midne_jax.app.shelf import MATRICES, MIDWAY, Item
from midne_jax.app.worker import Worker

_KEPT_SECONDS = 7 * 24 * 3600


class Workspace:
    """The pages poll `items`, `progress` and `messages`, which are replaced and never edited."""

    def __init__(
        self, folder: Path, items: Iterable[Item], walks: dict[str, midne_jax.Walk]
    ) -> None:
        """Start with the items that every visitor gets, and their opened walks."""
        self.folder, self.walks, self.worker = folder, dict(walks), Worker()
        self.items = {item.id: item for item in items}
        self.progress: omicnets.Progress | None = None
        self.messages: tuple[omicnets.Note, ...] = ()
        self.error, self.last_seen, self._cancelled = "", time.monotonic(), False

    def having(self, *roles: str) -> list[Item]:
        """Give the items of these roles, oldest first."""
        return [item for item in self.items.values() if item.role in roles]

    def new_folder(self) -> Path:
        """Make room for an upload or a walk."""
        (folder := self.folder / secrets.token_hex(8)).mkdir(parents=True)
        return folder

    def add(self, *items: Item) -> None:
        """Shelve items, each under a name that no other of its role has."""
        for item in items:
            if item.role == "walk":
                self.walks[item.id] = open_walk(item.value)
            taken, name, number = {i.name for i in self.having(item.role)}, item.name, 1
            while name in taken:
                name = f"{item.name} ({(number := number + 1)})"
            self.items = self.items | {item.id: replace(item, name=name)}

    def rename(self, item: Item, name: str) -> None:
        """Give an item another name."""
        if not name or any(name == i.name and i is not item for i in self.having(item.role)):
            raise omicnets.InputError("That name is blank or taken. Choose another.")
        self.items = self.items | {item.id: replace(item, name=name)}

    def remove(self, item: Item) -> None:
        """Forget an item, and delete its files if they are this visitor's."""
        self.require_idle()
        self.items = {key: other for key, other in self.items.items() if key != item.id}
        self.walks.pop(item.id, None)
        if isinstance(item.value, Path) and item.value.is_relative_to(self.folder):
            shutil.rmtree(item.value) if item.value.is_dir() else item.value.unlink()

    def require_idle(self) -> None:
        """Refuse to act while a step runs."""
        if self.progress is not None:
            raise omicnets.InputError("A step is still running. Wait for it, or cancel it.")

    def start(self, label: str, work: Callable[[], list[Item]], folder: Path | None = None) -> None:
        """Run a step in the background. If it fails, only its own `folder` goes."""
        self.require_idle()
        self.progress, self.messages = omicnets.Progress(label, 0), ()
        self.error, self._cancelled = "", False
        threading.Thread(target=self._run, args=(label, work, folder), daemon=True).start()

    def cancel(self) -> None:
        """Stop the running step."""
        self._cancelled = True
        self.worker.stop()

    def fail(self, fault: Exception) -> None:
        """Show an error."""
        self.error = self._without_paths(str(fault))

    def _run(self, label: str, work: Callable[[], list[Item]], folder: Path | None) -> None:
        def hear(message: omicnets.Note | omicnets.Progress) -> None:
            if self._cancelled:  # perhaps before there was a process to stop
                self.worker.stop()
            elif isinstance(message, omicnets.Note):
                self.messages += (replace(message, text=self._without_paths(message.text)),)
            else:
                stage = ": ".join(dict.fromkeys(filter(None, [label, message.label])))
                self.progress = replace(message, label=stage)

        try:
            items = self.worker.run(work, hear)
            self._put_demo_away(items)
            self.add(*items)
            self.messages += (omicnets.Note(f"Done: {', '.join(item.name for item in items)}."),)
        except omicnets.InputError as fault:
            if folder is not None:
                shutil.rmtree(folder, ignore_errors=True)
            if self._cancelled:
                self.messages = (omicnets.Note("Cancelled. Nothing was changed."),)
            else:
                self.fail(fault)
        finally:
            self.progress = None

    def _put_demo_away(self, arriving: list[Item]) -> None:
        """Keep simulated layers and drugs out of a visitor's own network."""
        is_own_data = any(i.role in MATRICES | MIDWAY and not i.basis for i in arriving)
        demo = {key for key, item in self.items.items() if item.is_demo}
        if is_own_data and demo:
            for key, item in self.items.items():  # oldest first, so a basis comes before its uses
                if item.basis in demo:
                    demo.add(key)
            self.items = {key: item for key, item in self.items.items() if key not in demo}
            self.messages += (omicnets.Note("The demo was put away, to make room for your data."),)

    def _without_paths(self, text: str) -> str:
        for item in self.items.values():
            if isinstance(item.value, Path):
                text = text.replace(str(item.value), item.value.name)
        return re.sub(rf"{re.escape(str(self.folder))}/\w+/", "", text)


class Visitors:
    """The workspaces, by each browser's secret."""

    def __init__(self, folder: Path, items: list[Item]) -> None:
        """Open the walks that all will share."""
        self._folder, self._items = folder, items
        self._walks = {item.id: open_walk(item.value) for item in items if item.role == "walk"}
        self._workspaces: dict[str, Workspace] = {}

    def workspace(self, secret: str) -> Workspace:
        """Give a visitor's workspace, and clear away those that were left a week ago."""
        for key, held in list(self._workspaces.items()):
            if time.monotonic() - held.last_seen > _KEPT_SECONDS:
                self._workspaces.pop(key).cancel()
                shutil.rmtree(held.folder, ignore_errors=True)
        if secret not in self._workspaces:
            own = self._folder / secrets.token_hex(8)
            self._workspaces[secret] = Workspace(own, self._items, self._walks)
        return self._workspaces[secret]


def open_walk(folder: Path) -> midne_jax.Walk:
    """Load a walk and compile it, so that even the first question is answered at once."""
    walk = midne_jax.Walk.load(folder)
    walk.neighbours(walk.multiplex.nodes[0])
    return walk
