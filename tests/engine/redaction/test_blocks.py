"""Private blocks and Quoth's own context blocks, in what is written."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest

from quoth.engine.compiler.windows import BLANK, without_recalled
from quoth.engine.db.schema import MIGRATIONS
from quoth.transcripts.exchanges import spoken
from tests.engine.sources.test_sources import sync, texts, the_source

MENTION = "macOS prints <private> in place of names. Install the logging profile."
UNCLOSED = "<private>I earn 90k.\nAnd more."
ESCAPES = {
    "json": json.dumps,
    "json twice": lambda text: json.dumps(json.dumps(text)),
    "go": lambda text: json.dumps(text).replace("<", "\\u003c").replace(">", "\\u003e"),
    "php": lambda text: json.dumps(text).replace("/", "\\/"),
    "python": repr,
    "html": lambda text: html.escape(text).replace("\n", "<br>"),
    "url": quote,
    "form": quote_plus,
    "quoted": lambda text: text.replace("\n", "\n> "),
    "one line": lambda text: text.replace("\n", " "),
}


@pytest.fixture
def block(memory):
    memory.remember("My kayak is red.\nIt has two seats.", user_id="earlier")
    memory.remember("The kayak leaks.", user_id="earlier")
    return memory.recall("kayak", user_id="earlier").context


def kept(memory, text, **fields):
    stored = memory.remember(text, **fields)
    return memory.get(stored.id).text, stored.redacted, stored.cut_off


def test_a_mention_of_private_is_stored_and_an_unclosed_block_is_reported(memory):
    assert kept(memory, MENTION) == (MENTION, [], 0)
    assert kept(memory, f"Hi. {UNCLOSED}") == ("Hi. [redacted:private]", ["private"], len(UNCLOSED))
    assert kept(memory, f"{UNCLOSED}</private> Bye.") == ("[redacted:private] Bye.", ["private"], 0)


def test_a_source_says_how_much_an_unclosed_block_took_until_it_is_closed(memory):
    files = {"logs.md": f"{MENTION}\n\n# Later\n\nBarges float."}
    sync(memory, files)
    assert (the_source(memory).health, len(texts(memory, "barges"))) == ("ok", 1)

    files["pay.md"] = f"Lunch is soup.\n\n{UNCLOSED}"
    assert "line 3" in sync(memory, files)["pay.md"].problem
    for _ in range(2):
        source = the_source(memory)
        assert (source.health, f"{len(UNCLOSED)} characters" in source.detail) == ("partial", True)
        assert (len(texts(memory, "soup")), texts(memory, "earn")) == (1, [])
        assert sync(memory, files) == {}

    files["pay.md"] += "</private>"
    sync(memory, files)
    assert the_source(memory).health == "ok"


def test_a_file_that_format_1_redacted_is_asked_for_again(memory):
    files = {"logs.md": "macOS prints [redacted:private]", "lunch.md": "Lunch is soup."}
    sync(memory, files)
    script = (MIGRATIONS[1] / "31_redaction.sql").read_text()
    with memory._database.write() as db:
        db.execute(script[script.index("UPDATE") :])
    assert list(sync(memory, files)) == ["logs.md"]


@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
@pytest.mark.parametrize("kind", ["message", "note"])
def test_an_escaped_context_block_is_removed(memory, block, escape, kind):
    text, redacted, cut_off = kept(memory, f"Before {escape(block)} after.", kind=kind)
    assert (redacted, cut_off) == (["recalled"], 0)
    assert "".join(filter(str.isalnum, text)) == "Beforeafter"


@pytest.mark.parametrize("escape", [str, ESCAPES["json"]])
def test_a_context_block_that_was_cut_short_goes_and_the_words_after_it_stay(memory, block, escape):
    cut = block.removesuffix(" leaks.\n</quoth-memory>")
    own = "\nWhere do I paddle? What ends with </quoth-memory> anyway?"
    text, redacted, cut_off = kept(memory, escape(cut + own))
    assert ("kayak" in text, own.strip() in text, redacted) == (False, True, ["recalled"])
    assert cut_off >= len(cut)
    assert without_recalled(cut + own) == BLANK * len(cut) + own


@pytest.mark.parametrize("escape", [str, ESCAPES["json"], ESCAPES["go"], ESCAPES["quoted"]])
@pytest.mark.parametrize("lost", [1, 5, 8, 13, 14])
def test_a_context_block_that_was_cut_inside_its_closing_tag_goes_whole(
    memory, block, escape, lost
):
    text, _, _ = kept(memory, f"Before {escape(block[:-lost])} after.")
    assert text.replace('"', "").split() == ["Before", "after."]


def test_another_tag_after_a_block_that_was_cut_short_stays(memory, block):
    own = "</quote> <b>Mine</b>"
    assert kept(memory, block.replace("</quoth-memory>", own))[0] == own


def test_a_mention_of_the_context_tag_is_stored_compiled_and_captured(memory, block):
    own = "What is <quoth-memory> for? I moved to Porto. Does </quoth-memory> end it?"
    assert kept(memory, own) == (own, [], 0)
    assert kept(memory, f"{own}\n{block}")[0] == own
    assert without_recalled(f"{own}\n{block}") == f"{own}\n{BLANK * len(block)}"
    assert spoken(f"{own}\n{block}") == own


def test_an_edit_says_how_much_an_unclosed_block_took(memory):
    edited = memory.edit(memory.remember("Hi.").id, text=f"Hi. {UNCLOSED}")
    assert (edited.text, edited.cut_off) == ("Hi. [redacted:private]", len(UNCLOSED))
    assert edited == memory.get(edited.id)
