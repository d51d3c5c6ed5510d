"""Cut what was said into pieces that fit one call."""

import re

from ..redaction.context_blocks import find_context_blocks
from ..text.tokens import count_tokens

MOST_MESSAGES = 40
EARLIER_TURNS = 4
EARLIER_LENGTH = 600
_LONGEST_TOKEN = 5  # In characters, by Quoth's own estimate.

_BREAKS = ("\n\n", "\n", ". ", "。", " ")
BLANK = "\0"  # No stored text has one.
_OWN_WORDS = re.compile(rf"[^\s{BLANK}]")


def without_recalled(text: str) -> str:
    """Each context block is blanked out, so the rest keeps its offsets."""
    pieces, done = [], 0
    for start, end, _ in find_context_blocks(text):
        pieces += [text[done:start], BLANK * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def piece(text: str, start: int, tokens: int) -> tuple[int, int]:
    """The next run of the speaker's own words that fits, ending at a break if there is one."""
    start = first.start() if (first := _OWN_WORDS.search(text, start)) else len(text)
    stop = block if (block := text.find(BLANK, start)) >= 0 else len(text)
    end = min(stop, start + tokens * _LONGEST_TOKEN)
    while (size := count_tokens(text[start:end])) > tokens:
        end = start + max(1, (end - start) * tokens // (size + 1))
    if end == stop:
        return start, end
    for mark in _BREAKS:
        if (at := text.rfind(mark, (start + end) // 2, end)) > start:
            return start, at + len(mark)
    return start, end
