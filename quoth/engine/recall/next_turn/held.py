"""Find the records that a chat holds already, as its turns or in blocks that it was given."""

import hashlib
import re
from collections.abc import Iterator, Sequence

import apsw

from quoth.types import limits
from quoth.types.common.validation import to_json

from ...db.sql import Where
from ...redaction import redactor
from ...redaction.context_blocks import find_context_blocks, without_context_blocks
from ...settings import store as settings
from .asks import ChatTurn

MOST_TEXTS = 1000
HOLDERS = 1000  # The latest records to have had a text. "Done." may have very many.
REDACTED_LENGTH = 4000  # Of the user's latest turns, which are also looked for once redacted.

_LINE = re.compile(r"(?ms)^\[\d+\] [^\n]*?: (.*?)(?: \[note: [^\n]*\])?$(?=\n\[|\n</|\Z)")


def held_records(db: apsw.Connection, permitted: Where, chat: Sequence[ChatTurn]) -> list[str]:
    texts = list(dict.fromkeys(_texts(chat)))[:MOST_TEXTS]
    rules, room = settings.load(db), REDACTED_LENGTH
    typed = (text for role, text in reversed(chat) if role == "user")
    texts += [redactor.clean(rules, text)[0] for text in typed if (room := room - len(text)) > 0]
    return records_with(db, permitted, texts)


def records_with(db: apsw.Connection, permitted: Where, texts: Sequence[str]) -> list[str]:
    """The ids of those whose whole text is one of these."""
    digests = {hashlib.sha256(text.encode()).hexdigest() for text in texts}
    sql = f"""
        SELECT DISTINCT r.id FROM json_each(?) given CROSS JOIN versions v ON v.rowid IN (
            SELECT rowid FROM versions WHERE content_hash = unhex(given.value)
            ORDER BY rowid DESC LIMIT {HOLDERS})
        CROSS JOIN records r ON r.pk = v.record AND r.version = v.version
        WHERE {permitted.sql} ORDER BY r.pk DESC LIMIT {limits.EXCLUSIONS}"""
    return [row[0] for row in db.execute(sql, (to_json(list(digests)), *permitted.values))]


def _texts(chat: Sequence[ChatTurn]) -> Iterator[str]:
    """The latest first. The opening system prompt does not count: its block is usually about to be
    replaced by this recall's, and what was left out would then be lost to the chat."""
    opening = next((at for at, turn in enumerate(chat) if turn.role != "system"), len(chat))
    for _, text in reversed(chat[opening:]):
        own = without_context_blocks(text)[0]
        yield from (own, own.strip())
        for start, end, _ in find_context_blocks(text) if own != text else ():
            yield from _LINE.findall(text[start:end])
