from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.recall.index.postings import Postings

TERMS = ["bee", "hive", "wax", "杭州", "c++"]
passages = st.lists(st.sampled_from(TERMS), max_size=6)


def found(postings, terms):
    columns = (column.tolist() for column in postings.lookup(terms))
    return sorted(zip(*columns, strict=True))


@given(st.lists(st.lists(passages, min_size=1, max_size=30), max_size=8))
def test_lookup_agrees_with_counting_however_passages_arrive(batches):
    postings, rows = Postings(), []
    for batch in batches:
        postings = postings.extended(len(rows), [" ".join(words) for words in batch])
        rows += map(Counter, batch)
    asked = ["absent", *TERMS]
    assert found(postings, asked) == [
        (which, row, counts[term])
        for which, term in enumerate(asked)
        for row, counts in enumerate(rows)
        if counts[term]
    ]


def test_extending_leaves_the_earlier_postings_as_they_were():
    before = Postings().extended(0, ["bee"])
    before.extended(1, ["bee"])
    assert found(before, ["bee"]) == [(0, 0, 1)]


def test_single_writes_keep_the_blocks_few():
    postings = Postings()
    for row in range(1000):
        postings = postings.extended(row, ["bee hive"])
    assert len(postings.blocks) <= 4


def test_a_count_stops_at_the_most_a_byte_holds():
    assert found(Postings().extended(0, ["bee " * 300]), ["bee"]) == [(0, 0, 255)]
