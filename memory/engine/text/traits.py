"""What ranking knows of a passage besides its terms, packed into a few bytes at write time.

Traits are stored, so a change to them needs a migration that rebuilds the passages.
"""

from datetime import date

import numpy as np

from .dates import find_dates
from .tokens import cost

TRAITS = np.dtype([("length", "<u2"), ("cost", "<u2"), ("asks", "?"), ("dated", "?")])


def describe(text: str, terms: list[str], said_on: date) -> bytes:
    asks = "?" in text or "\uff1f" in text
    return np.array(
        (len(terms), cost(text), asks, bool(find_dates(text, said_on))), TRAITS
    ).tobytes()
