"""An estimate of how many model tokens a text takes, with no model's tokenizer.

Each UTF-8 byte has a cost in twentieths of a token. Costs add up exactly, so a block can be packed
line by line and still never pass its budget. docs/context.md compares this with real tokenizers.
"""

import string
import zlib

UNITS_PER_TOKEN = 20


def _byte_cost(byte: int) -> int:
    if byte >= 0xF0:  # The first byte of an emoji or a rare ideograph.
        return 36
    if byte >= 0xE0:  # The first of three bytes: CJK, Indic, Thai, typographic marks.
        return 16
    if byte >= 0x80:
        return 5
    character = chr(byte)
    if character in string.ascii_lowercase or character == " ":
        return 4
    if character in string.ascii_uppercase:
        return 9
    return 14 if character in string.digits else 17


_COSTS = bytes(map(_byte_cost, range(256)))
# The low half of an Adler-32 checksum is the sum of the bytes, while that is under 65,521.
_SUMMED_AT_ONCE = 65_520 // max(_COSTS)


def cost(text: str) -> int:
    """The text's size in units, of which `UNITS_PER_TOKEN` make a token."""
    costs, total = text.encode().translate(_COSTS), 0
    for at in range(0, len(costs), _SUMMED_AT_ONCE):
        total += zlib.adler32(costs[at : at + _SUMMED_AT_ONCE], 0) & 0xFFFF
    return total


def count_tokens(text: str) -> int:
    return -(-cost(text) // UNITS_PER_TOKEN)
