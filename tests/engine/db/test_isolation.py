import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Forbidden, InvalidInput, NotFound

PAST = "2001-01-01"


def found(memory, query="live", **options):
    """The texts that a recall returns, checked against all that its context quotes."""
    recall = memory.recall(query, **options)
    shown = {item.record_id for item in [*recall.hits, *recall.facts]}
    assert {citation.record_id for citation in recall.citations} <= shown
    return {hit.text for hit in recall.hits}


@pytest.fixture
def ana(memory):
    return memory.acting_as(Actor(user_id="ana"))


def test_each_user_sees_only_their_own(either):
    either.remember("I live in Porto", user_id="ana")
    either.remember("I live in Tartu", user_id="ana1")
    assert found(either, user_id="ana") == {"I live in Porto"}
    assert found(either, user_id="ana1") == {"I live in Tartu"}
    for stranger in ["an%", "an_", "an*", "Ana", "ana ", "аna", "ana' OR '1'='1", "0"]:
        recall = either.recall("live", user_id=stranger)
        assert (recall.status, recall.reason, recall.searched) == ("empty", "no_records", 0)
        assert (recall.hits, recall.citations, recall.context) == ([], [], "")
        assert either.records(user_id=stranger).count == 0
    assert (either.recall("live").searched, either.records().count) == (0, 2)


def test_a_write_with_no_user_reaches_others_only_when_shared(memory):
    memory.remember("Owls live in barns", kind="note")
    memory.remember("Bees live in hives", kind="note", shared=True)
    assert found(memory, user_id="ana") == {"Bees live in hives"}
    assert found(memory, user_id="ana", include_shared=False) == set()
    assert found(memory) == {"Owls live in barns", "Bees live in hives"}
    assert found(memory, include_shared=False) == {"Owls live in barns"}


def test_searching_everyone_must_be_asked_for(memory):
    memory.remember("I live in Porto", user_id="ana")
    memory.remember("Bees live in hives", shared=True)
    assert found(memory, all_users=True) == {"I live in Porto", "Bees live in hives"}
    assert found(memory, all_users=True, include_shared=False) == {"I live in Porto"}
    with pytest.raises(InvalidInput, match="all_users"):
        memory.recall("live", all_users=True, user_id="ana")


def test_metadata_never_changes_the_owner(memory):
    claims = {"user_id": "bram", "shared": True, "scope": "other"}
    stored = memory.remember("I live in Porto", user_id="ana", metadata=claims)
    edited = memory.edit(stored.id, metadata={"user_id": "bram"})
    assert (edited.user_id, edited.shared, edited.scope) == ("ana", False, "default")
    assert found(memory, user_id="bram") == set()
    assert found(memory, user_id="ana") == {"I live in Porto"}
    with pytest.raises(InvalidInput, match="user_id"):
        memory.edit(stored.id, user_id="bram")


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda m: m.remember("hi", userId="ana"), "userId"),
        (lambda m: m.remember_many([{"text": "hi", "userId": "ana"}]), "records[0].userId"),
        (lambda m: m.sync_session("s", [{"text": "hi"}], userId="ana"), "userId"),
        (lambda m: m.recall("hi", userId="ana"), "userId"),
        (lambda m: m.records(userId="ana"), "userId"),
    ],
)
def test_an_unknown_argument_is_named(memory, call, field):
    with pytest.raises(InvalidInput, match="did you mean user_id") as caught:
        call(memory)
    assert caught.value.field == field
    assert memory.status().records == 0


@pytest.mark.parametrize("field", ["user_id", "agent_id", "workspace", "session_id"])
@pytest.mark.parametrize("blank", ["", "  ", 0, False, []])
def test_a_blank_id_is_an_error_and_not_a_wider_match(memory, field, blank):
    for call in (memory.recall, memory.remember, lambda _, **options: memory.records(**options)):
        with pytest.raises(InvalidInput, match=field):
            call("live", **{field: blank})


def test_a_recall_sees_the_scopes_that_it_names(memory):
    for scope in ("default", "billing", "private"):
        memory.remember(f"live {scope}", scope=scope)
    assert found(memory) == {"live default"}
    assert found(memory, scopes=["billing", "private"]) == {"live billing", "live private"}
    assert memory.recall("live", scopes=["biling"]).reason == "no_records"
    with pytest.raises(InvalidInput, match="scopes"):
        memory.recall("live", scopes=[])


@pytest.mark.parametrize("field", ["agent_id", "workspace"])
def test_an_agent_or_workspace_admits_its_own_and_global_records(memory, field):
    memory.remember("live global")
    memory.remember("live red", **{field: "red"})
    memory.remember("live blue", **{field: "blue"})
    assert found(memory, **{field: "red"}) == {"live global", "live red"}
    assert found(memory, filters={field: "red"}) == {"live red"}
    assert len(found(memory)) == 3


def test_a_session_belongs_to_one_user(memory):
    own = memory.remember("I live in Porto", user_id="ana", session_id="s")
    memory.remember("I live in Tartu", user_id="bram", session_id="s")
    memory.remember("I live by the sea", user_id="ana", session_id="t")
    assert found(memory, user_id="ana", session_id="s") == {"I live in Porto"}
    assert [record.id for record in memory.conversation(own.id)] == [own.id]


def test_a_filter_cannot_reach_past_the_user(memory):
    memory.remember("I live in Porto", user_id="ana")
    memory.remember("I live in Tartu", user_id="bram")
    either_user = {"or": [{"user_id": "ana"}, {"user_id": "bram"}]}
    assert found(memory, user_id="ana", filters=either_user) == {"I live in Porto"}


def test_hidden_records_move_nobodys_scores(either):
    turns = ["What do you keep?", "I keep bees on the roof", "The bees made honey", "It rained"]
    place = {"user_id": "ana", "session_id": "s"}
    for day, text in enumerate(turns, start=1):
        either.remember(text, occurred_at=f"2026-01-0{day}", agent_id="red", **place)

    def ask():
        options = {"agent_id": "red", "as_of": "2026-02-01", "now": "2026-02-01", "explain": True}
        recall = either.recall("Where does Ana keep bees?", user_id="ana", **options)
        return recall.hits, recall.context, recall.searched

    before = ask()
    ways_to_hide = [
        {"user_id": "bram"},
        {"scope": "private"},
        {"shared": True, "scope": "private"},
        {"agent_id": "blue"},
        {"expires_at": PAST},
        {"occurred_at": "2026-03-01"},
    ]
    hidden = {"text": "Bees, bees: keep bees!", "speaker": "Ana", "occurred_at": "2026-01-02T12:00"}
    unnamed = hidden | {"session_id": "s"}
    either.remember_many([unnamed, *(hidden | place | way for way in ways_to_hide)] * 3)
    assert before[0]
    assert ask() == before


def test_a_bound_actor_acts_as_its_user(memory, ana):
    memory.remember("I live in Tartu", user_id="bram")
    memory.remember("Owls live in barns")
    own = ana.remember("I live in Porto")
    ana.sync_session("s", [{"text": "Hello"}])
    assert memory.get(own.id).user_id == "ana"
    assert found(ana) == {"I live in Porto"}
    assert {record.user_id for record in ana.records().results} == {"ana"}
    assert (ana.status().records, ana.summary().users, ana.records(q="Tartu").count) == (2, 1, 0)
    assert memory.status().records == 4


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.remember("hi", user_id="bram"),
        lambda m: m.remember("hi", shared=True),
        lambda m: m.remember_many([{"text": "hi"}, {"text": "hi", "user_id": "bram"}]),
        lambda m: m.sync_session("s", [{"text": "hi"}], user_id="bram"),
        lambda m: m.sync_session("s", [{"text": "hi"}, {"text": "ho", "user_id": "bram"}]),
        lambda m: m.sync_session("s", [{"text": "hi", "shared": True}]),
        lambda m: m.recall("hi", user_id="bram"),
        lambda m: m.recall("hi", all_users=True),
        lambda m: m.records(user_id="bram"),
        lambda m: m.configure(embedding_model="other"),
        lambda m: m.retry_jobs(),
    ],
)
def test_a_bound_actor_cannot_reach_further(memory, ana, call):
    with pytest.raises(Forbidden):
        call(ana)
    assert memory.status().records == 0


def test_anothers_record_looks_absent(memory, ana):
    theirs = memory.remember("I live in Tartu", user_id="bram")
    for call in (ana.get, ana.conversation, lambda id: ana.edit(id, text="Mine")):
        with pytest.raises(NotFound):
            call(theirs.id)


def test_a_bound_actor_reads_shared_records_but_cannot_change_them(memory, ana):
    shared = memory.remember("Bees live in hives", shared=True, user_id="ana", external_id="e")
    assert found(ana) == {ana.get(shared.id).text}
    assert ana.records(shared=True).count == 1
    with pytest.raises(Forbidden):
        ana.edit(shared.id, text="Changed")
    with pytest.raises(Forbidden):
        ana.remember("Changed", external_id="e")
    assert memory.get(shared.id).version == 1


def test_an_actor_is_held_to_its_scopes(memory):
    billing = memory.acting_as(Actor(scopes=frozenset({"billing"})))
    private = memory.remember("live private", scope="private", external_id="e")
    billing.remember("live billing", scope="billing")
    assert found(billing) == {"live billing"}
    assert (billing.records().count, billing.summary().scopes) == (1, ["billing"])
    with pytest.raises(NotFound):
        billing.get(private.id)
    for call in (
        lambda: billing.recall("live", scopes=["billing", "private"]),
        lambda: billing.records(scope="private"),
        lambda: billing.remember("hi"),
    ):
        with pytest.raises(Forbidden):
            call()
    assert billing.remember("Its own", scope="billing", external_id="e").id != private.id
    assert memory.get(private.id).text == "live private"


def test_an_actor_with_no_scopes_sees_nothing(memory):
    memory.remember("I live in Porto")
    nobody = memory.acting_as(Actor(scopes=frozenset()))
    assert (found(nobody), nobody.records().count) == (set(), 0)


@pytest.mark.parametrize("limits", [{"scopes": "billing"}, {"user_id": ""}, {"user_id": 7}])
def test_a_malformed_actor_is_refused(limits):
    with pytest.raises(InvalidInput):
        Actor(**limits)
