import base64
import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.importers.documents import TrimRequest, plan_trim
from quoth.engine.sources.trims import POINTER, plan
from quoth.engine.text.tokens import count_tokens
from quoth.types.settings import Settings
from tests.engine.sources.test_sections import DOCUMENTS

NOTES = """# Project history

## Rules <!-- keep -->
- Never push to main.

## 2026-03-02
- Moved the café's queue to Redis, after a long week of timeouts in the old one.

## 2026-01-15
- Chose SQLite, as one file is easy to back up and nobody wants to run a server.

## To do
- [ ] Write the guide.
- [x] Name the project, which took far longer than anyone had thought it would.

## Style
- Short names.
- Comments give reasons, and never say again what the code has already said once.
"""
SIZES = {
    "tokens": count_tokens,
    "bytes": lambda text: len(text.encode()),
    "lines": lambda text: len(text.encode().splitlines()),
}


def test_what_is_finished_goes_first_then_the_oldest_then_the_last():
    order = []
    for budget in range(len(NOTES), 0, -10):
        for move in plan(NOTES, budget, "bytes").moves:
            if move.why not in order[-1:] and (move.end_line, move.why) not in order:
                order.append((move.end_line, move.why))
    assert order == [(14, "finished"), (10, "dated"), (7, "dated"), (18, "last")]


def test_what_must_stay_stays_even_if_the_rest_is_over_budget():
    trim = plan(NOTES, 1, keep=["style"])
    assert trim.size_after > 1
    assert trim.rest == (
        f"# Project history\n\n{POINTER}\n\n## Rules <!-- keep -->\n- Never push to main.\n\n"
        f"## To do\n- [ ] Write the guide.\n\n{NOTES[NOTES.index('## Style') :]}"
    )


@settings(max_examples=250)
@given(DOCUMENTS, st.floats(0, 1.2), st.sampled_from(list(SIZES)))
def test_no_line_is_lost_or_changed_and_the_sizes_are_true(text, share, unit):
    size = SIZES[unit]
    budget = int(size(text) * share) + 1
    trim = plan(text, budget, unit)
    assert (trim.size, trim.size_after) == (size(text), size(trim.rest))
    assert trim.size_after < trim.size if trim.moves else trim.rest == text
    assert not trim.moves or trim.size > budget
    lines = [line.decode() for line in text.encode().splitlines()]
    for move in trim.moves:
        assert move.text == "\n".join(lines[move.start_line - 1 : move.end_line])
    moved = {n for move in trim.moves for n in range(move.start_line - 1, move.end_line)}
    rest = [line.decode() for line in trim.rest.encode().splitlines()]
    assert [line for line in rest if line.strip() and line != POINTER] == [
        line for n, line in enumerate(lines) if line.strip() and n not in moved
    ]
    assert trim.size_after > budget or not plan(trim.rest, budget, unit).moves


def planned(content, **options):
    asked = TrimRequest.parse({"content": base64.b64encode(content), **options})
    return plan_trim(asked, Settings())


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "utf-16-le"),
        (b"", "cp1252"),
    ],
)
def test_the_file_keeps_its_encoding_and_line_endings(mark, encoding):
    def saved(text):
        return mark + text.replace("\n", "\r\n").encode(encoding)

    clean, found = plan(NOTES, 17, "lines"), planned(saved(NOTES), budget=17, unit="lines")
    assert found.moves == clean.moves != []
    assert base64.b64decode(found.content) == saved(clean.rest)


def test_what_redaction_would_change_is_not_moved():
    secret = "- The database is postgres://app:hunter2pass@db/app\n"
    found = planned((NOTES + secret).encode(), budget=1)
    assert secret.encode() in base64.b64decode(found.content)
    assert "hunter2" not in str(found.moves)
