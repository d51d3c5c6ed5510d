"""How much of a memory's text the default model, which knows only English, cannot read."""

import random

import apsw

from quoth.types.jobs import LanguageSample

from ..db import access
from ..db.sql import one_of
from ..records.reads import LATEST
from ..text.languages import ENGLISH, UNDETERMINED, language_of

SAMPLED = 200
CHARACTERS_READ = 300


def take(db: apsw.Connection) -> LanguageSample:
    chosen = one_of("p.pk", _random_passages(db)) & access.live("r")
    sql = f"""SELECT iif(r.kind = 'code', '',
            substr(v.text, p.start + 1, min(p.end - p.start, {CHARACTERS_READ})))
        FROM passages p CROSS JOIN records r ON r.pk = p.record {LATEST} WHERE {chosen.sql}"""
    texts = [row[0] for row in db.execute(sql, chosen.values)]
    return LanguageSample(len(texts), sum(map(_is_foreign, texts)))


def _is_foreign(text: str) -> bool:
    """Plain letters in no known language are most often code, names or a log."""
    language = language_of(text)
    if language == UNDETERMINED:
        return any(letter.isalpha() and not letter.isascii() for letter in text)
    return language not in (None, ENGLISH)


def _random_passages(db: apsw.Connection) -> list[int]:
    """Numbers of which about `SAMPLED` are a passage's. An unchanged memory gives the same ones."""
    count, first, last = db.execute("""SELECT (SELECT count(*) FROM passages),
        (SELECT min(pk) FROM passages), (SELECT max(pk) FROM passages)""").get
    draw = random.Random(0).sample
    # Edits and erasures leave gaps, so more numbers are drawn than will be found.
    if count and (needed := SAMPLED * (last - first + 1) // count) < count:
        return draw(range(first, last + 1), needed)
    return draw([row[0] for row in db.execute("SELECT pk FROM passages")], min(count, SAMPLED))
