from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.text.passages import PASSAGE_TOKENS, split_passages, split_sentences
from quoth.engine.text.tokens import count_tokens

pieces = st.sampled_from(
    ["word ", "End. ", "\n", "\r\n\r\n", " ", "x", "9", "杭", "。", "🐝", ", "]
)
runs = st.tuples(pieces | st.text(max_size=4), st.integers(1, 300))
texts = st.lists(runs, max_size=8).map(lambda runs: "".join(piece * n for piece, n in runs))


def cut(text, split=split_passages):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize("split", [split_passages, split_sentences])
@given(texts)
def test_pieces_are_in_order_and_leave_out_only_white_space(split, text):
    assert all(one[1] <= other[0] for one, other in pairwise(split(text)))
    assert all(piece and piece == piece.strip() for piece in cut(text, split))
    assert "".join("".join(cut(text, split)).split()) == "".join(text.split())


@given(texts)
def test_no_passage_outgrows_its_size(text):
    assert all(count_tokens(passage) <= PASSAGE_TOKENS for passage in cut(text))


def test_a_short_text_is_one_passage():
    assert cut(" One. Two.\n\nThree. ") == ["One. Two.\n\nThree."]


@pytest.mark.parametrize(
    "unit",
    [
        "J. Silva paid 3.50 for it, they say. ",
        "- buy milk. Then eggs\n",
        "林晓住在杭州，喜欢喝茶。",
        "https://example.com/a.b?c=d,e ",
    ],
)
def test_a_long_text_is_cut_between_its_units(unit):
    passages = cut(unit * 100)
    assert len(passages) > 1
    assert {passage.replace(unit.strip(), "").strip() for passage in passages} == {""}
