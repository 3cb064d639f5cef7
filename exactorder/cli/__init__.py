"""The command line: arguments, output and exit codes. It holds no mathematics."""

import signal
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of this process, and return its exit status."""
    # Ctrl-C then ends it at once and with no traceback, even during an import or a long call to FLINT.
    if arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from exactorder.cli.app import run

    return run(arguments)
