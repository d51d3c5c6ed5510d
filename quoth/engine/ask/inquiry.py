"""One ask, from end to end: recall, call the model, recall what it asks for, check its quotes."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import apsw

from quoth.types.ask import Answer, AskRequest, FurtherRecall, Quote, UnknownReason
from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.errors import QuotaExceeded, QuothError
from quoth.types.messages import left_out_of
from quoth.types.recall import Citation, Exclusions, Fact, Hit, Question, Recall
from quoth.types.records import Quoted

from ..compiler import ledger
from ..compiler.answers import Malformed
from ..compiler.consultations import Consultation, compiler_of
from ..db import access
from ..db.access import Actor
from ..db.connection import Database
from ..db.sql import one_of
from ..recall import pipeline
from ..recall.next_turn.asks import LONGEST_ASK, ask_in_chat, turns_of
from ..recall.slices import QuotedRecord, Slice, read_records
from ..records import selections
from ..runs.asks import Asked
from ..settings import store as settings
from ..settings import users
from . import prompts
from .quotes import Given

ALLOWANCE = 1_000_000  # Tokens. A key that may only read is often in an end user's hands.


class _Changed(Exception):
    """Something that was recalled is no longer as it was."""


class Inquiry:
    """Making one does the first recall. `answer` does the rest, and is called once."""

    def __init__(
        self,
        database: Database,
        recaller: pipeline.Recaller,
        actor: Actor,
        asked: AskRequest,
        purpose: str = "ask",
        *,
        may_spend: bool = True,
    ) -> None:
        """Without `may_spend`, and with no cap either, asks have only `ALLOWANCE` in a month."""
        self._is_rationed, self._turns = not may_spend, list[str]()
        self._ended: Answer | None = None
        self._error = "Quoth failed."
        self._database, self._recaller, self._actor, self._asked = database, recaller, actor, asked
        self.at, self._permit = clock.now(), access.permit_recall(actor, asked)
        with database.read() as db:
            self._settings = settings.load(db)
            moment = asked.now or asked.as_of
            self.today = moment or users.local_time(db, self._permit.user_id, datetime.now(UTC))
        compiler_of(self._settings)
        self.consultation = Consultation(database, purpose, self._check)
        self.first = self._first_recall()
        self.further: list[FurtherRecall] = []

    @property
    def recalls(self) -> list[Recall]:
        return [self.first.recall, *(one.recall for one in self.further)]

    def answer(self) -> Answer:
        """Whatever is returned or raised holds no word of a record that went meanwhile."""
        try:
            self._ended = self._answer()
        except _Changed:
            self._ended = self._unknown("changed")
            return replace(self._ended, recall=self._recall_afresh(), further=[])
        except QuothError as error:
            self._error = str(error)
            error.recall = self.first.recall if self._is_unchanged() else self._recall_afresh()
            raise
        return self._ended

    def as_kept(self) -> Asked:
        """For its run, once `answer` has returned or raised."""
        error = None if self._ended else self._error
        return Asked(self._ended or self._unknown("no_evidence"), error, self._turns)

    def _answer(self) -> Answer:
        if self.first.recall.reason == "no_records" or not self.first.question.query:
            return self._unknown("no_evidence")
        turns = prompts.turns_shown(self._asked, self._settings)
        question, self._turns = prompts.question_of(turns), [turn.text for turn in turns]
        while True:
            blocks = self._blocks()
            response = self._response(question, blocks)
            with self._database.read() as db:
                records = self._records(db)
            if response is None:
                return self._unknown("unreadable")
            excerpts = [Slice(records[c.record_id], c.start, c.end) for c in self._citations()]
            given = Given(excerpts, [*blocks, question["question"]], self._permit.user_id)
            text = (response.answer or "").strip()
            if text and (quotes := given.quotes(text, response.citations)):
                return self._outcome(text, quotes, None)
            if not self._search(" ".join((response.search or "").split())[:LONGEST_ASK]):
                lacking: UnknownReason = "not_in_evidence" if excerpts else "no_evidence"
                return self._unknown("unsupported" if text else lacking)

    def _response(self, question: dict[str, Any], blocks: list[str]) -> prompts.Response | None:
        material = {
            "memory": blocks,
            "today": f"{self.today:%A %Y-%m-%d}",
            "searched": [one.query for one in self.further],
            "searches_left": self._asked.max_recalls - len(self.recalls),
            **question,
        }
        try:
            return self.consultation.call(prompts.INSTRUCTIONS, to_json(material), prompts.Response)
        except Malformed:
            return None

    def _blocks(self) -> list[str]:
        blocks, before = [], list[Citation]()
        for recall in self.recalls:
            if recall.context:
                blocks.append(prompts.block(recall.context, before, self._settings))
            before += recall.citations
        return blocks

    def _citations(self) -> list[Citation]:
        return [cited for recall in self.recalls for cited in recall.citations]

    def _first_recall(self) -> pipeline.Answer:
        """Unlike a recall it leaves out nothing that the chat holds, or that could not be cited."""
        asked = self._asked
        fields = {name: getattr(asked, name) for name in asked.model_fields_set - {"max_recalls"}}
        if not asked.context:
            fields["context"] = True
        question = Question.model_construct(**fields)
        if not asked.messages:
            return self._recaller.answer(self._actor, question)
        ask = ask_in_chat(turns_of(asked))
        profile = not asked.all_users if asked.profile is None else asked.profile
        plain = question.model_copy(
            update={"query": ask.text, "messages": None, "profile": profile}
        )
        found = self._recaller.answer(self._actor, plain)
        recall = replace(found.recall, asked=ask.text, left_out=left_out_of(asked.messages))
        return found._replace(recall=recall, ask=ask)

    def _search(self, query: str) -> bool:
        """The model gives the words alone. Who and what may be searched is the caller's."""
        question = self.first.question
        tried = [question.query, *(one.query for one in self.further)]
        if len(tried) >= self._asked.max_recalls or query.casefold() in (
            "",
            *map(str.casefold, tried),
        ):
            return False
        exclude = question.exclude or Exclusions()
        held = [*exclude.citations, *map(Quoted.model_validate, self._citations())]
        exclude = exclude.model_copy(update={"citations": held})
        question = question.model_copy(
            update={"query": query, "profile": False, "exclude": exclude}
        )
        recall = self._recaller.recall(self._actor, question)
        self.further.append(FurtherRecall(query, replace(recall, id=self.first.recall.id)))
        return True

    def _check(self, db: apsw.Connection) -> None:
        self._records(db)
        has_cap = (self._settings.spending_cap_usd, self._settings.token_cap) != (None, None)
        if self._is_rationed and not has_cap:
            spent = [
                line.spending for line in ledger.lines(db, None, None) if line.purpose == "ask"
            ]
            if sum(one.tokens for one in spent) >= ALLOWANCE:
                raise QuotaExceeded(
                    f"Asks have used {ALLOWANCE:,} tokens this month. Past that, a caller who may "
                    "only read can ask once the project has a spending cap or a token cap."
                )

    def _records(self, db: apsw.Connection) -> dict[str, QuotedRecord]:
        """All that was recalled, read again under the permit."""
        found: list[Hit | Fact | Citation] = []
        for recall in self.recalls:
            found += [*recall.hits, *recall.facts, *recall.citations]
        pks = selections.pks(db, one_of("r.id", {one.record_id for one in found}))
        permit = self._permit
        permitted = permit.condition if permit.user_id is None else permit.of_user()
        records = {record.id: record for record in read_records(db, permitted, pks).values()}
        versions = {(record.id, record.version) for record in records.values()}
        if not versions.issuperset((one.record_id, one.version) for one in found):
            raise _Changed
        return records

    def _is_unchanged(self) -> bool:
        try:
            with self._database.read() as db:
                self._records(db)
        except _Changed:
            return False
        return True

    def _recall_afresh(self) -> Recall:
        return replace(self._first_recall().recall, id=self.first.recall.id)

    def _unknown(self, reason: UnknownReason) -> Answer:
        return self._outcome(None, [], reason)

    def _outcome(self, text: str | None, quotes: list[Quote], why: UnknownReason | None) -> Answer:
        paid = self.consultation
        return Answer(
            status="unknown" if why else "answered",
            answer=text,
            citations=quotes,
            recall=self.first.recall,
            reason=why,
            further=self.further,
            model=paid.model,
            calls=len(paid.paid),
            tokens=paid.tokens,
            cost_usd=paid.cost_usd,
        )
