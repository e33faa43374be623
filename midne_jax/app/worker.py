"""A process for a visitor's long steps, so that one can be cancelled at any point."""

import multiprocessing
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import omicnets

UNEXPECTED = "That step failed unexpectedly, and nothing was changed. The server's log says more."


class Worker:
    """A process that starts when first needed, and keeps its compiled programs until stopped."""

    def __init__(self) -> None:
        """Start nothing yet."""
        self._process: Any = None

    def run(self, work: Callable[[], Any], hear: Callable[[Any], None]) -> Any:
        """Do the work there and wait, passing on its notes. Any failure is an `InputError`."""
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")  # a fork of JAX can deadlock
            self._pipe, far_end = context.Pipe()
            process = context.Process(target=_serve, args=(far_end,), daemon=True)
            process.start()
            far_end.close()
            self._process = process
        hear(omicnets.Progress("", 0))
        try:
            self._pipe.send(work)
            while isinstance(message := self._pipe.recv(), omicnets.Note | omicnets.Progress):
                hear(message)
        except (EOFError, OSError):
            self.stop()
            raise omicnets.InputError(
                "That step was stopped, perhaps for lack of memory."
            ) from None
        if isinstance(message, omicnets.InputError):
            raise message
        return message

    def stop(self) -> None:
        """End the process, and with it any step."""
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.join()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    with suppress(EOFError, BrokenPipeError), omicnets.listening(pipe.send):
        while True:
            work = pipe.recv()
            try:
                result = work()
            except omicnets.InputError as fault:
                result = fault
            except Exception:
                traceback.print_exc()
                result = omicnets.InputError(UNEXPECTED)
            pipe.send(result)
