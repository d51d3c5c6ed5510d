import pytest

from quoth.engine.db.access import Actor

SAID = [
    "Lock the door.",
    "My locker is by the window.",
    "We were running late, making excuses.",
    "I run a small organization.",
    "She bought an iPhone and called getUserById.",
    "Моя собака любит гулять.",
    "Le café est fermé.",
    "Ticket ABC-4471 is a blocker.",
]


@pytest.fixture(params=["everyone", "indexed", "one user"])
def found(request, memory):
    """The places in `SAID` that a query lists. Each way of searching has SQL of its own."""
    memory.remember_many([{"text": text, "user_id": "ana"} for text in SAID])
    if request.param == "indexed":
        memory.remember_many([{"text": f"Filler {n}.", "user_id": "bo"} for n in range(600)])
    whose = {"user_id": "ana"} if request.param == "one user" else {}

    def places(q, **options):
        return sorted(SAID.index(r.text) for r in memory.records(q=q, **whose, **options).results)

    return places


def test_a_star_matches_the_start_of_a_word_however_it_was_stemmed(found):
    expected = {
        "lock": [0],
        "lock*": [0, 1],
        "LOC*": [0, 1],
        "loc": [],
        "ock*": [],
        "lock* window": [1],
        "*lock*": [0],
        "runn*": [2],
        "maki*": [2],
        "organizat*": [3],
        "boug*": [4],
        "ipho*": [4],
        "iPho*": [4],
        "getUs*": [4],
        "СОБА*": [5],
        "гулят*": [5],
        "cafe ferm*": [6],
        "ABC-44*": [7],
        "l*": [],
        '"* OR [a]*': [],
    }
    assert {q: found(q) for q in expected} == expected
    assert found("loc wind", loose=True) == [1]


def test_every_start_of_every_word_finds_it(memory):
    words = "happiness studying generously relational caresses agreed flies children".split()
    memory.remember_many([{"text": word} for word in words])
    for word in words:
        for start in (word[:n] for n in range(2, len(word) + 1)):
            assert word in [record.text for record in memory.records(q=f"{start}*").results], start


def test_an_erasure_matches_a_start_only_when_asked(memory):
    memory.remember_many([{"text": text, "user_id": "ana"} for text in SAID])

    def counted(**how):
        return memory.erase(user_id="ana", reason="Why", dry_run=True, **how).erased

    assert [counted(q=q) for q in ("lock", "loc", "*my lock*", "ana")] == [1, 0, 0, 0]
    assert (counted(q="lock*"), counted(q="lock", loose=True)) == (2, 2)


@pytest.mark.parametrize("whose", [{}, {"user_id": "u-17"}])
def test_a_loose_search_takes_any_name_of_a_record(memory, whose):
    names = {"user_id": "u-17", "session_id": "s/9", "external_id": "T#4", "speaker": "Émile Roy"}
    record = memory.remember("Hello.", **names).id
    memory.remember("Goodbye.", user_id="u-170", session_id="s/90", speaker="Mile")
    for q in record, record[:8].upper(), *names.values(), "émi", "emile r", "ROY", " T#4 ":
        assert [each.id for each in memory.records(q=q, loose=True, **whose).results] == [record]
        assert [each.id for each in memory.suggest(q, 5)] == [record]
        assert memory.records(q=q, **whose).count == 0
        assert memory.acting_as(Actor("key", user_id="bo")).suggest(q, 5) == []


@pytest.mark.parametrize(
    ("speaker", "found", "not_found"),
    [
        ("Tomasz Wójcik", ["wojc", "WÓJCIK", "tomasz  w"], ["ojcik", "w?j", "[t]o", "^x"]),
        ("Анна Ёлкина", ["анн", "ёлк"], ["нна"]),
        ("Jean-Luc [bot]", ["luc", "jean-l", "[bot]"], ["ean"]),
        ("김민수", ["김민"], ["민수"]),
    ],
)
def test_a_speaker_is_found_by_any_of_their_names(memory, speaker, found, not_found):
    memory.remember_many([{"text": "Hello.", "speaker": name} for name in ("Abe", speaker, "Zed")])
    for q in found + not_found:
        speakers = [each.speaker for each in memory.records(q=q, loose=True).results]
        assert speakers == [speaker] * (q in found), q


def test_suggestions_are_the_newest_and_an_id_finds_what_is_hidden(memory):
    stored = memory.remember_many([{"text": f"Locker {n}."} for n in range(600)]).records
    memory.revoke(stored[-1].id, reason="Wrong")
    assert [each.text for each in memory.suggest("loc", 2)] == ["Locker 598.", "Locker 597."]
    assert [each.text for each in memory.suggest("lock 12", 20)][-1] == "Locker 12."
    assert [each.status for each in memory.suggest(stored[-1].id, 2)] == ["revoked"]
    assert memory.suggest("* ?", 2) == []


def test_the_largest_queries_are_answered(memory, found):
    many = " ".join(f"{a}{b}tionalization*" for a in "bcdf" for b in "aeiouyrl")
    for q in "lock" + "e" * 19_000 + "*", many, "\U0001f512* ß* İs* ǅx* 1.2.* \u0301\u0301*":
        assert found(q) == found(q, loose=True) == memory.suggest(q, 5) == []
