from datetime import UTC, datetime

from benchmarks import leaks
from benchmarks.datasets import Corpus, Question


def test_the_benchmark_sees_each_sort_of_leak_only_when_nothing_is_restricted():
    said = datetime(2026, 1, 1, tzinfo=UTC)
    records = [
        {"text": f"The kayak is {colour}.", "external_id": colour, "session_id": colour}
        | {"occurred_at": said}
        for colour in ("red", "green", "blue", "white")
    ]
    question = Question("Is the kayak red?", "single-hop", frozenset({"red"}), said)
    tallies = leaks.run([Corpus("kayaks", records, [question])], "none")
    assert not tallies["Restricted"].leaks
    assert tallies["Restricted"].found == {"hits": [1.0], "context": [1.0]}
    seen = {part for key in tallies["No restrictions"].leaks for part in key}
    assert seen == {*leaks.WAYS, *leaks.PLACES}
