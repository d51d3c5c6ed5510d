"""Random operations on a real file, each checked against a plain model of who may see what."""

import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from quoth.engine.db.access import Actor
from quoth.engine.erasure import store as erasure
from quoth.engine.memory import Memory
from quoth.types.errors import Forbidden, NotFound

USERS, SCOPES = ("ana", "bram"), ("default", "private")
ROOT = Actor()
ACTORS = (
    ROOT,
    Actor(user_id="ana"),
    Actor(scopes=frozenset({"default"})),
    Actor(user_id="bram", scopes=frozenset({"private"})),
)
START = datetime(2020, 1, 1, tzinfo=UTC)
WHY = {"reason": "Test"}

users, scopes = st.sampled_from(USERS), st.sampled_from(SCOPES)
picks = st.integers(0, 99)
callers = st.tuples(st.sampled_from((0, 1)), st.sampled_from(ACTORS))
needs_records = precondition(lambda self: self.kept)


@dataclass(eq=False)
class Known:
    """A record as the model has it."""

    id: str
    user: str
    scope: str
    texts: list
    said: datetime
    shared: bool = False
    session: str | None = None
    sources: list = field(default_factory=list)
    status: str = "active"
    expired: bool = False
    erased: bool = False

    @property
    def is_live(self):
        return self.status == "active" and not self.expired

    @property
    def with_sources(self):
        return [self, *self.sources]

    @property
    def is_active(self):
        return all(each.is_live for each in self.with_sources)

    def is_readable(self, actor):
        return not self.erased and all(
            (actor.user_id in (None, each.user) or each.shared)
            and each.scope in (actor.scopes or SCOPES)
            for each in self.with_sources
        )

    def is_writable(self, actor):
        return self.is_readable(actor) and not (self.shared and actor.user_id)

    def is_recallable(self, user, wanted):
        return self.is_active and all(
            (each.shared or each.user == user) and each.scope in wanted
            for each in self.with_sources
        )


class WhoSeesWhat(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        path = Path(self.folder.name) / "memory.db"
        self.memories = [Memory(path, embedding_model="none") for _ in range(2)]
        self.small_batches = mock.patch.object(erasure, "RECORDS_PER_BATCH", 2)
        self.small_batches.start()
        self.records = []
        self.numbers, self.turns = count(), count()

    def teardown(self):
        self.small_batches.stop()
        assert self.memories[0].verify_audit().broken_at is None
        for memory in self.memories:
            memory.close()
        self.folder.cleanup()

    @property
    def kept(self):
        return [record for record in self.records if not record.erased]

    def pick(self, number):
        """Half of the time, a record that others depend on."""
        sources = [source for each in self.kept for source in each.sources]
        among = sources if sources and number % 2 else self.kept
        return among[number // 2 % len(among)]

    def acting(self, caller):
        return self.memories[caller[0]].acting_as(caller[1])

    def fresh(self):
        """A text and a time that nothing else has."""
        number = next(self.numbers)
        return f"kayak ({number})", START + timedelta(minutes=number)

    def attempt(self, caller, record, verb, **options):
        """Whether the model allows the change. If it does not, the engine must refuse."""
        call = getattr(self.acting(caller), verb)
        if record.is_writable(caller[1]):
            call(record.id, **options)
            return True
        with pytest.raises(Forbidden if record.is_readable(caller[1]) else NotFound):
            call(record.id, **options)
        return False

    def drawn_from(self, sources):
        return [each for each in self.kept if set(each.sources) & set(sources)]

    def rewrite(self, record, text):
        if text != record.texts[-1]:
            record.texts.append(text)
            for fact in self.drawn_from([record]):
                fact.status = "outdated" if fact.status == "active" else fact.status

    def selection(self, caller, user):
        return [each for each in self.kept if each.user == user and each.is_writable(caller[1])]

    def mark_erased(self, records, actor=ROOT):
        """How many the receipt counts: an actor with scopes learns nothing of the others."""
        gone = {*records, *self.drawn_from(records)}
        counted = sum(actor.scopes is None or record.is_readable(actor) for record in gone)
        for record in gone:
            record.erased = True
        return counted

    @initialize(chosen=st.lists(scopes, min_size=3, max_size=3))
    def start(self, chosen):
        """Something of every sort, so that even a short run has something to get wrong."""
        for user, scope in zip(USERS, SCOPES, strict=True):
            self.sync(0, user, chosen)
            self.add((0, ROOT), user, scope, shared=True)
            self.derive(0, [1], user, chosen[1])

    @rule(caller=callers, user=users, scope=scopes, shared=st.booleans())
    def add(self, caller, user, scope, shared):
        (text, said), actor = self.fresh(), caller[1]
        record = Known("", user, scope, [text], said, shared)
        fields = {"user_id": user, "scope": scope, "shared": shared, "occurred_at": said}
        if record.is_writable(actor):
            record.id = self.acting(caller).remember(text, external_id=str(said), **fields).id
            self.records.append(record)
        else:
            with pytest.raises(Forbidden):
                self.acting(caller).remember(text, **fields)

    @rule(side=st.sampled_from((0, 1)), user=users, new=st.lists(scopes, min_size=1, max_size=2))
    def sync(self, side, user, new):
        """The whole session as it was first sent, erased turns and all, and then some new turns."""
        session = f"chat-{user}"
        before = [each for each in self.records if each.session == session]
        if any(each.user != user for each in before):
            before = []  # Some have gone to another user, so only the new turns are sent.
        added = []
        for scope in new:
            text, said = self.fresh()
            added.append(Known("", user, scope, [text], said, session=session))
        window = [
            {"text": each.texts[0], "scope": each.scope, "occurred_at": each.said}
            for each in before + added
        ]
        stored = self.memories[side].sync_session(session, window, user_id=user).records
        assert [(turn.id, turn.suppressed) for turn in stored[: len(before)]] == [
            (each.id, each.erased) for each in before
        ]
        for record, turn in zip(added, stored[len(before) :], strict=True):
            record.id = turn.id
        self.records += added

    @rule(side=st.sampled_from((0, 1)), number=picks)
    def resend(self, side, number):
        if notes := [each for each in self.records if not each.session and not each.sources]:
            record = notes[number % len(notes)]
            fields = {"user_id": record.user, "scope": record.scope, "shared": record.shared}
            again = self.memories[side].remember(
                record.texts[0], external_id=str(record.said), **fields
            )
            assert (again.id, again.suppressed) == (record.id, record.erased)

    @rule(
        side=st.sampled_from((0, 1)),
        numbers=st.lists(picks, min_size=1, max_size=2),
        user=users,
        scope=scopes,
    )
    def derive(self, side, numbers, user, scope):
        if usable := [each for each in self.kept if each.shared or each.user == user]:
            direct = [usable[number % len(usable)] for number in numbers]
            links = [{"type": "derived_from", "record_id": each.id} for each in direct]
            text, said = self.fresh()
            fields = {"user_id": user, "scope": scope, "occurred_at": said, "links": links}
            fact = self.memories[side].remember(text, kind="fact", **fields)
            sources = [source for each in direct for source in each.with_sources]
            self.records.append(Known(fact.id, user, scope, [text], said, sources=sources))

    @needs_records
    @rule(caller=callers, number=picks)
    def edit(self, caller, number):
        record, (text, _) = self.pick(number), self.fresh()
        if self.attempt(caller, record, "edit", text=text):
            self.rewrite(record, text)

    @needs_records
    @rule(caller=callers, number=picks)
    def roll_back(self, caller, number):
        edited = [each for each in self.kept if len(each.texts) > 1] or self.kept
        record = edited[number % len(edited)]
        if self.attempt(caller, record, "roll_back", to_version=1, **WHY):
            self.rewrite(record, record.texts[0])

    @needs_records
    @rule(caller=callers, number=picks)
    def revoke(self, caller, number):
        if self.attempt(caller, record := self.pick(number), "revoke", **WHY):
            record.status = "revoked"

    @needs_records
    @rule(caller=callers, number=picks)
    def restore(self, caller, number):
        hidden = [each for each in self.kept if not each.is_active] or self.kept
        if self.attempt(caller, record := hidden[number % len(hidden)], "restore", **WHY):
            record.status, record.expired = "active", False

    @rule(caller=callers, user=users, revoking=st.booleans())
    def revoke_or_restore_a_user(self, caller, user, revoking):
        user, memory = caller[1].user_id or user, self.acting(caller)
        chosen = [
            each for each in self.selection(caller, user) if (each.status != "revoked") == revoking
        ]
        verb = memory.revoke_many if revoking else memory.restore_many
        assert verb(user_id=user, **WHY).changed == len(chosen)
        for record in chosen:
            record.status = "revoked" if revoking else "active"
            record.expired &= revoking

    @needs_records
    @rule(caller=callers, number=picks, expired=st.booleans())
    def expire(self, caller, number, expired):
        when = START if expired else START.replace(year=2999)
        if self.attempt(caller, record := self.pick(number), "edit", expires_at=when):
            record.expired = expired

    @precondition(lambda self: any(each.session for each in self.kept))
    @rule(caller=callers, number=picks)
    def abandon(self, caller, number):
        turns = [each for each in self.kept if each.session]
        if self.attempt(caller, first := turns[number % len(turns)], "abandon", **WHY):
            for turn in self.selection(caller, first.user):
                later = turn.session == first.session and turn.said >= first.said
                turn.status = "abandoned" if later and turn.status == "active" else turn.status

    @needs_records
    @rule(caller=callers, number=picks, place=st.sampled_from(("user", "scope")))
    def move(self, caller, number, place):
        record, actor = self.pick(number), caller[1]
        pair, option = (USERS, "to_user_id") if place == "user" else (SCOPES, "to_scope")
        (to,) = set(pair) - {getattr(record, place)}
        request = {"ids": [record.id], option: to, **WHY}
        reach = ([actor.user_id] if actor.user_id else USERS, actor.scopes or SCOPES)
        if to not in reach[place == "scope"]:
            with pytest.raises(Forbidden):
                self.acting(caller).move(**request)
            return
        moving = self.moving_with(record, actor, place, to)
        assert self.acting(caller).move(**request).changed == len(moving)
        for each in moving:
            setattr(each, place, to)

    def moving_with(self, record, actor, place, to):
        """A fact that is kept beside the record goes too, unless it would leave a source behind."""
        if not record.is_writable(actor):
            return []

        def stays(source):
            reaches = getattr(source, place) == to or (source.shared and place == "user")
            return not (reaches or source is record or source.sources)

        return [record] + [
            fact
            for fact in self.drawn_from([record])
            if (fact.user, getattr(fact, place)) == (record.user, getattr(record, place))
            and fact.is_writable(actor)
            and not any(map(stays, fact.sources))
        ]

    @needs_records
    @rule(caller=callers, number=picks)
    def forget(self, caller, number):
        if self.attempt(caller, record := self.pick(number), "forget"):
            self.mark_erased([record])

    @rule(caller=callers, user=users)
    def erase_a_user(self, caller, user):
        actor = caller[1]
        user = actor.user_id or user
        chosen = self.selection(caller, user)
        if actor.scopes is None:  # Even the facts that they can no longer read.
            chosen += [each for each in self.kept if each.user == user and each.sources]
        erased = self.mark_erased(chosen, actor)
        for dry_run in (True, False):
            receipt = self.acting(caller).erase(user_id=user, dry_run=dry_run, **WHY)
            assert receipt.erased + receipt.erased_derived == erased

    @invariant()
    def recall_returns_all_that_is_permitted_and_nothing_else(self):
        turn = next(self.turns)
        for side, user in enumerate(USERS if turn % 2 else reversed(USERS)):
            actor = ACTORS[turn // 2 % len(ACTORS)]
            actor = actor if actor.user_id in (None, user) else ROOT
            wanted = sorted(actor.scopes or SCOPES)
            recall = self.acting((side, actor)).recall(
                "kayak",
                user_id=user,
                scopes=wanted,
                filters={"kind": {"in": ["message", "fact"]}},
                min_score=0.0,
                limit=200,
            )
            permitted = {r.id: r.texts[-1] for r in self.kept if r.is_recallable(user, wanted)}
            assert {hit.record_id: hit.text for hit in recall.hits} == permitted
            assert recall.searched == len(permitted)
            assert {citation.record_id for citation in recall.citations} <= permitted.keys()
            hidden = {text for each in self.records for text in each.texts} - {*permitted.values()}
            assert [text for text in hidden if text in recall.context] == []

    @invariant()
    def lists_counts_and_histories_agree(self):
        turn = next(self.numbers)
        actor = ACTORS[turn % len(ACTORS)]
        memory = self.acting((turn // 4 % 2, actor))
        own = [r for r in self.kept if r.is_readable(actor) and actor.user_id in (None, r.user)]
        for kind in ("message", "fact"):
            of_kind = [each for each in own if bool(each.sources) == (kind == "fact")]
            listed = memory.records(kind=kind, status="all", limit=200).results
            assert {r.id: (r.user_id, r.scope, r.status == "active") for r in listed} == {
                r.id: (r.user, r.scope, r.is_active) for r in of_kind
            }
            assert memory.records(kind=kind, limit=1).count == sum(r.is_active for r in of_kind)
        for record in self.records[turn % 3 :: 3]:
            if record.is_readable(actor):
                assert memory.get(record.id).text == record.texts[-1]
                assert [old.text for old in memory.history(record.id).results] == record.texts[::-1]
            else:
                for read in (memory.get, memory.history):
                    with pytest.raises(NotFound):
                        read(record.id)


TestWhoSeesWhat = WhoSeesWhat.TestCase
TestWhoSeesWhat.settings = settings(
    max_examples=16, stateful_step_count=30, suppress_health_check=list(HealthCheck)
)
