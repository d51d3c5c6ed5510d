"""The retrieval lab: ask as an agent would, and see why each hit ranked where it did."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path
from django.urls.converters import SlugConverter
from django_htmx.http import replace_url

from accounts.access import Caller
from dashboard.forms.retrieval.lab import QuestionForm, VariantForm, WhyForm
from dashboard.pages import ACTION, READS, changed_url, go_to, htmx, project_view, show, url_of
from dashboard.questions import described
from dashboard.refusals import sentence
from dashboard.signal_bars import with_signals
from dashboard.snippets import Call
from memory.services import ask as asks
from memory.services import evaluations, recall, records, runs
from memory.services.projects import sample
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import Conflict, InvalidInput, NotFound, QuothError
from quoth.types.recall import Hit, Question, Recall
from quoth.types.records import Record
from quoth.types.runs import Diagnosis

SUGGESTED_USERS = 6
MOST_EXPLAINED = 3
IN_SIGHT = ("query", "messages", "user_id", "scopes", "token_budget", "limit")
SLUG = re.compile(SlugConverter.regex)
ASKS = (*READS, "POST")  # A chat that is too long for an address is posted.


@dataclass(frozen=True, slots=True)
class Side:
    """One of two recalls that are compared."""

    name: str
    question: Question
    result: Recall
    other: Recall

    def hits(self) -> list[tuple[Hit, int | None]]:
        """Each with its rank on the other side."""
        ranks = {hit.record_id: rank for rank, hit in enumerate(self.other.hits, start=1)}
        return [(hit, ranks.get(hit.record_id)) for hit in self.result.hits]

    def words(self) -> str:
        return self.result.asked or self.question.query

    def in_common(self) -> int:
        return sum(rank is not None for _, rank in self.hits())


@dataclass(frozen=True, slots=True)
class Verdict:
    side: str
    """Empty unless two recalls are compared."""
    run_id: str | None
    diagnosis: Diagnosis


@project_view("read", ASKS)
def lab(request: HttpRequest, caller: Caller) -> HttpResponse:
    given = request.POST or request.GET
    form, lost = _form(caller, given)
    variant = VariantForm(given)
    box = form.fields["query"].widget
    box.attrs["autofocus"] = not (form.data.get("query") or form.data.get("messages"))
    form.fields["user_id"].widget.attrs["list"] = "recent-users"
    users = cache(partial(_recent_users, caller))  # Most replies to htmx never need them.
    context: dict[str, Any] = {"form": form, "variant": variant, "users": users, "lost": lost}
    if form.is_valid() and form.asks():
        with form.catching():
            question = form.question()
            result = recall.recall(caller, question | {"explain": True})
            context |= _explained(result, question) | {"call": Call.to(request, "recall", question)}
            asked, run_ids = [question], [result.id]
            if sides := _compared(caller, variant, question, result):
                asked, run_ids = _asked(question, variant), [side.result.id for side in sides]
            context |= _why(request, caller, asked, run_ids) | {"sides": sides}
            filled = form.as_sent() | (variant.as_sent() if sides else {})
            context["carried"] = [*filled.items(), *(("run", run_id) for run_id in run_ids)]
            context["compiler"] = asks.compiler(caller)
            context["afresh"] = url_of(caller.project, "lab", **filled | {"replay": []})
    questions = sample.questions() if caller.project.is_sample else []
    return show(request, caller, "lab/page", **context, questions=questions)


@project_view("read", ASKS)
def why_not(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Answers below the lab's recall without repeating it, which would make another run."""
    given = request.POST or request.GET
    form, _ = _form(caller, given)
    address = changed_url(url_of(caller.project, "lab"), request.GET, run=[])
    if htmx(request) and form.is_valid():
        with form.catching():
            asked = _asked(form.question(), VariantForm(given))
            context = _why(request, caller, asked, given.getlist("run"))
            return replace_url(show(request, caller, "lab/verdicts", **context), address)
    return go_to(request, address)


@project_view("read", ACTION)
def ask(request: HttpRequest, caller: Caller) -> HttpResponse:
    """It costs money, so no address does it: a reload or a shared link only recalls."""
    form, _ = _form(caller, request.POST)
    if not (htmx(request) and form.is_valid()):
        return go_to(request, url_of(caller.project, "lab"))
    try:
        answer = asks.ask(caller, form.question())
    except QuothError as error:
        run_id = error.recall and error.recall.id
        return show(request, caller, "lab/answer", failure=sentence(error), run_id=run_id)
    return show(request, caller, "lab/answer", answer=answer, run_id=answer.recall.id)


def _form(caller: Caller, given: QueryDict) -> tuple[QuestionForm, str | None]:
    """With the reason, if it is a replay of something that cannot be asked again."""
    if not (source := given.get("replay")):
        return QuestionForm(given), None
    try:
        with suppress(NotFound):
            return QuestionForm(given, evaluations.case(caller, source).question()), None
        return QuestionForm(given, runs.question(caller, source)), None
    except NotFound:
        return QuestionForm(given), "That run or case is no longer kept."
    except Conflict as refusal:
        return QuestionForm(given), sentence(refusal)


def _asked(question: dict[str, Any], variant: VariantForm) -> list[dict[str, Any]]:
    """Side A, and side B if there is one."""
    is_compared = variant.is_valid() and variant.changes()
    return [question, variant.applied_to(question)] if is_compared else [question]


def _explained(result: Recall, question: dict[str, Any]) -> dict[str, Any]:
    stages = dict(result.timings or {})
    return with_signals(result.hits) | {
        "result": result,
        "run_id": result.id,
        "question": Question.parse(question),
        "options": described(question, but=IN_SIGHT),
        "words": result.asked or question.get("query"),
        "took": stages.pop("total", None),
        "stages": stages.items(),
    }


def _compared(
    caller: Caller, variant: VariantForm, question: dict[str, Any], first: Recall
) -> list[Side]:
    for changed in _asked(question, variant)[1:]:
        with variant.catching():
            second = recall.recall(caller, changed | {"explain": True})
            a, b = Question.parse(question), Question.parse(changed)
            return [Side("A", a, first, second), Side("B", b, second, first)]
    return []


def _why(
    request: HttpRequest, caller: Caller, asked: list[dict[str, Any]], run_ids: list[str]
) -> dict[str, Any]:
    form = WhyForm(request.POST or request.GET)
    wanted = form.cleaned_data["hit"] or form.cleaned_data["why"] if form.is_valid() else ""
    names = "AB" if len(asked) > 1 else [""]
    kept = [run_id if SLUG.fullmatch(run_id) else None for run_id in run_ids]
    sides = list(zip(names, asked, [*kept, None, None], strict=False))

    def verdicts(record: Record) -> list[Verdict]:
        return [
            Verdict(name, run_id, recall.why_not(caller, question | {"record_id": record.id}))
            for name, question, run_id in sides
        ]

    found = _records_named(caller, wanted, asked[0].get("user_id")) if wanted else []
    explained = [(record, verdicts(record)) for record in found]
    return {"why": form, "wanted": wanted, "verdicts": explained}


def _records_named(caller: Caller, name: str, user_id: str | None) -> list[Record]:
    """By ids, external id or words. The asker's own records come before anyone else's."""
    with suppress(NotFound):
        return [records.get(caller, part) for part in name.split()[:MOST_EXPLAINED]]
    for field in ("external_id", "q"):
        for owner in dict.fromkeys([user_id, None]):
            listing = {field: name, "user_id": owner, "status": "all", "limit": MOST_EXPLAINED}
            with suppress(InvalidInput):
                if found := records.search(caller, without_nulls(listing)).results:
                    return found
    return []


def _recent_users(caller: Caller) -> list[str]:
    recent = records.entities(caller, {"limit": SUGGESTED_USERS}).results
    return [user.name for user in recent if user.name]


urlpatterns = [
    path("lab/", lab, name="lab"),
    path("lab/ask/", ask, name="ask"),
    path("lab/why-not/", why_not, name="why_not"),
]
