"""The command line: arguments, output and exit codes. It holds no mathematics."""

from exactorder.cli.app import main

__all__ = ["main"]
