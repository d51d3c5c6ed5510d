from datetime import date

import numpy as np
import pytest

from quoth.engine.text.related import rarity, related_terms
from quoth.engine.text.terms import terms
from quoth.engine.text.traits import TRAITS, describe

SAID_ON = date(2024, 6, 12)


def traits(text):
    return np.frombuffer(describe(text, terms(text), SAID_ON), TRAITS)[0]


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("asks", "Is it far? I hope not.", "See https://example.org/?page=2"),
        ("asks", "你住在哪里？", "user?.name"),
        ("ends_asking", "I hope not. Is it far?", "Is it far? I hope not."),
        ("dated", "I left yesterday.", "I left recently."),
        ("timed", "I left recently.", "I left."),
        ("has_name", "We met in Porto.", "We met. It rained."),
        ("has_number", "I have three hens.", "I have hens."),
    ],
)
def test_a_trait_tells_two_texts_apart(name, yes, no):
    assert (traits(yes)[name], traits(no)[name]) == (True, False)


def test_first_person_words_are_counted_up_to_what_a_byte_holds():
    assert traits("I'm sure my bag is with me.")["first_person"] == 3
    assert traits("I " * 300)["first_person"] == 255


def test_the_shortest_period_named_is_kept():
    found = traits("Last year was slow, but I sold a painting yesterday.")
    assert (date.fromordinal(found["told_day"]), found["told_days"]) == (date(2024, 6, 11), 1)


def test_the_sketch_goes_by_the_words_and_not_their_order():
    assert traits("bees keep Ana")["sketch"] == traits("Ana keeps bees")["sketch"]
    assert traits("Bram rides trams")["sketch"] != traits("Ana keeps bees")["sketch"]


@pytest.mark.parametrize(("word", "other"), [("cities", "towns"), ("doctor", "physicians")])
def test_the_table_of_related_terms_is_spelled_as_the_tokenizer_spells(word, other):
    assert terms(other)[0] in related_terms(terms(word)[0])


def test_an_unknown_word_has_no_relatives_and_is_as_rare_as_can_be():
    assert related_terms("zqxwombat") == {}
    assert rarity("water") < rarity("glacier") < rarity("zqxwombat") == 1
