from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.engine.sources.sections import LONGEST, lines_of, outline, split_sections

PIECES = st.sampled_from(
    [
        *("# One", "## Two", "#### Four", "#", "#tag", "===", "---", "key: value", "```", "~~~"),
        *("- item", "  - inner", "1. first", "> # quoted", "    code", "<!--", "-->", "<div>"),
        *("| a | b |", "[ref]: /url", "", "", " \t", "\x0c", "\u2028", "\xa0", "字" * 40),
        *("A sentence that is long enough to stand alone. " * 9, "x" * 9000, "2026-01-02 Note"),
    ]
)
LINES = st.tuples(PIECES | st.text(max_size=12), st.sampled_from(["\n", "\n\n", "\r\n", "\r"]))
DOCUMENTS = st.lists(LINES.map("".join), max_size=30).map("".join)


def firsts(text, **options):
    return [(section.first_line, section.headings) for section in split_sections(text, **options)]


def test_it_cuts_at_headings_but_not_in_code_or_front_matter():
    text = "---\ntags: a\n---\n# Guide\n## Run\n```\n# comment\n```\nSetup\n-----\nText\n# End"
    assert firsts(text) == [(1, ()), (5, ("Guide", "Run")), (9, ("Guide", "Setup")), (12, ("End",))]


def test_code_is_cut_between_definitions_and_has_no_headings():
    function = "# Note\ndef f():\n" + "    x = 1\n\n" * 100
    assert firsts(function * 2, prose=False) == [(1, ()), (203, ())]


@settings(max_examples=200)
@given(DOCUMENTS, st.booleans())
def test_sections_are_verbatim_at_their_lines_and_leave_out_only_parent_headings(text, prose):
    lines, sections = lines_of(text), split_sections(text, prose=prose)
    covered, last = set(), 0
    for section in sections:
        assert section.text.strip()
        assert len(section.text) <= LONGEST
        assert last <= section.first_line
        assert section.text in "\n".join(lines[section.first_line - 1 : section.last_line])
        assert section.text.count("\n") == section.last_line - section.first_line
        covered.update(range(section.first_line - 1, last := section.last_line))
    bare = [one for one in outline(lines) if prose and one.level and not one.blocks]
    headings = {n for one in bare for n in range(one.start, one.end)}
    kept = (line for n, line in enumerate(lines) if n in covered or n not in headings)
    assert "".join("".join(kept).split()) == "".join("".join(s.text for s in sections).split())


@settings(max_examples=40)
@given(st.integers(0, 79), st.text("abc ", max_size=400), st.sampled_from(["", "# Log\n\n"]))
def test_an_edit_to_a_long_text_changes_few_sections(at, words, heading):
    paragraphs = [f"Entry {n}. " + "More of it. " * (n % 9) for n in range(80)]
    before = {s.text for s in split_sections(heading + "\n\n".join(paragraphs))}
    paragraphs[at] += words
    after = {s.text for s in split_sections(heading + "\n\n".join(paragraphs))}
    assert len(before) > 10
    assert len(before - after) <= 2
