"""Signs of life on a terminal's standard error, once work has lasted a moment. Elsewhere, silence."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from exactorder.render.escape import printable

DELAY = 1.0  # seconds
Item = TypeVar("Item")
_statuses: list[Callable[[], str]] = []  # of the blocks now running, which share one line


def progress(iterable: Iterable[Item], total: int | None, description: str) -> Iterator[Item]:
    """Yield the items, and show how many of ``total`` are done.

    >>> list(progress(range(3), 3, "Counting"))
    [0, 1, 2]
    """
    with working(description, total) as advance:
        for item in iterable:
            yield item
            advance()


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a spinner while the block runs. Call what it yields to count one step of ``total``."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda: None
        return
    done = 0

    def advance() -> None:
        nonlocal done
        done += 1

    def status() -> str:
        return printable(description) + (f" {done:,}/{total:,}" if total else f" {done:,}" if done else "")

    with ExitStack() as stack:
        _statuses.append(status)
        stack.callback(_statuses.remove, status)
        if _statuses[0] is status:
            display = stack.enter_context(ExitStack())
            timer = threading.Timer(DELAY, _spin, (display,))
            timer.start()
            stack.callback(timer.join)
            stack.callback(timer.cancel)
        yield advance


def _spin(stack: ExitStack) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("line")

    def frame() -> Spinner:
        spinner.update(text=Text(": ".join(status() for status in _statuses)))
        return spinner

    console = Console(stderr=True)
    stack.enter_context(Live(console=console, get_renderable=frame, transient=True, redirect_stdout=False))
    console.show_cursor()  # a process that is killed could not bring it back
