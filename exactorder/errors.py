"""The exceptions of the public interface."""


class ExactOrderError(Exception):
    """Base of every error that exactorder raises on purpose."""


class InvalidInput(ExactOrderError, ValueError):
    """The input is wrong. The message names the row, state, value or hypothesis, and the way out."""


class NotApplicable(InvalidInput):
    """The chains are valid, but this question has no meaning for them."""


class InvalidCertificate(ExactOrderError):
    """The certificate does not prove its claim."""


class Undecided(ExactOrderError):
    """A limit or timeout was reached, or the input's rounding could overturn the answer."""
