import string
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.text.stems import stems
from quoth.engine.text.terms import (
    MAX_TERM_LENGTH,
    matching_spans,
    query_spellings,
    query_terms,
    required_terms,
    terms,
)

tricky = st.text(
    "aBn't1 2.,:-_/\\@+#\"*éßİйΣ杭州の부ก่दि٢ـ\u0301\u200d\u2019❤\ufe0f🐝ﷺ½", max_size=30
)
_WORDS = "und der tôi của Häuser l'été İzmir'de בבית بالبيت собаку किताबें 的 は 에서 ของ ŀŉǆ ẞ , ."
mixed = st.lists(st.sampled_from(_WORDS.split()) | tricky, max_size=6).map(" ".join)
texts = tricky | mixed | st.text(max_size=30)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Käse", "KASE"),
        ("running", "ran"),
        ("Ana's", "Ana"),
        ("can't", "can not"),
        ("won\u2019t", "will not"),
        ("O\u02bcDara", "O'Dara"),
        ("getUserById", "get_user_by_id"),
        ("HTTPServer", "http-server"),
        ("1,500", "1500"),
        ("२०४१", "２０４１"),
        ("co\u00adoperate", "cooperate"),
        ("живёт", "живет"),
        ("ᾈδης", "ᾀδης"),
    ],
)
def test_spellings_of_one_thing_have_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [("C++", "C#"), ("C", "C#"), ("1.5", "15"), ("1-23", "12-3"), ("かき", "かぎ")],
)
def test_different_things_share_no_term(one, other):
    assert not set(terms(one)) & set(terms(other))


def test_function_words_are_searched_only_when_there_is_nothing_else():
    assert query_terms("Where is the kayak, the kayak?") == ["kayak"]
    assert query_terms("to be or not to be") == ["to", "be", "or", "not"]


@given(texts)
def test_a_term_is_one_word_to_the_keyword_index(text):
    kept = set(string.ascii_lowercase + string.digits + "+#^.:-/@")
    for term in [*terms(text), *required_terms(text), *stems(text), *query_spellings(text)]:
        assert 0 < len(term) <= MAX_TERM_LENGTH
        assert term.split() == [term]
        assert {character for character in term if character.isascii()} <= kept


@given(texts)
def test_a_text_holds_the_terms_of_a_query_that_repeats_it(text):
    assert set(required_terms(text)) <= set(terms(text))
    assert set(query_terms(text)) - {"will^"} <= set(terms(text))


@given(texts)
def test_the_unicode_form_makes_no_difference(text):
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)


@given(tricky, tricky)
def test_neighbouring_words_do_not_change_each_other(one, other):
    assert terms(f"{one}\n{other}") == terms(one) + terms(other)


@given(texts)
def test_matches_lie_within_the_text_in_order(text):
    spans = list(matching_spans(text, frozenset(terms(text))))
    assert spans == sorted(spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)
