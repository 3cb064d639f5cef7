"""Exact verdicts, witnesses and certificates for orderings of Markov chains.

Each name is imported on first use, so that a command loads only what it runs. ``__init__.pyi`` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
