"""Secrets that are shown once and stored only as hashes."""

import hashlib
import secrets
import string

KEY_PREFIX = "qth_"
_ALPHABET = string.ascii_letters + string.digits  # So that a double click selects a whole token.


def new_token(prefix: str = "") -> str:
    return prefix + "".join(secrets.choice(_ALPHABET) for _ in range(40))


def shown(token: str) -> str:
    """Its prefix and eight characters, which are enough to tell keys apart."""
    return token[: token.rfind("_") + 9]


def digest(token: str) -> str:
    """A token has 238 random bits, so a quick hash with no salt or secret is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def from_header(authorization: str, schemes: tuple[str, ...] = ("bearer",)) -> str:
    """The token in an `Authorization` header. It is empty if the scheme is another."""
    scheme, _, token = authorization.strip().partition(" ")
    return token.strip() if scheme.lower() in schemes else ""
