"""The stand-alone checker, behind the library's errors."""

from os import PathLike
from typing import Any

from exactorder import checker
from exactorder.errors import InvalidCertificate


def verified_claim(certificate: Any) -> str:
    """Return the claim that a certificate proves, in words."""
    is_path = isinstance(certificate, str | PathLike)
    try:
        return checker.verify(checker.load(certificate) if is_path else certificate)
    except checker.Rejected as complaint:
        raise InvalidCertificate(
            f"{certificate if is_path else 'The certificate'} is rejected: {complaint}."
        ) from None


def check(certificate_or_path: Any) -> None:
    """Verify a certificate, given as data or as the path of a file. Raise ``InvalidCertificate`` if it fails.

    >>> from exactorder import is_psd
    >>> check(is_psd([[2, -1], [-1, 2]]).certificate())
    """
    verified_claim(certificate_or_path)
