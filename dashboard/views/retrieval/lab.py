"""The retrieval lab: ask as an agent would, and see why each hit ranked where it did."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django_htmx.http import replace_url

from accounts.access import Caller
from dashboard.forms.retrieval.lab import QuestionForm, VariantForm, WhyForm
from dashboard.pages import READS, changed_url, go_to, htmx, project_view, show, url_of
from dashboard.signal_bars import with_signals
from dashboard.snippets import Call
from memory.services import evaluations, recall, records, runs
from memory.services.projects import sample
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.recall import Hit, Question, Recall
from quoth.types.records import Record

SUGGESTED_USERS = 6
MOST_EXPLAINED = 3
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


@project_view("read", ASKS)
def lab(request: HttpRequest, caller: Caller) -> HttpResponse:
    given = request.POST or request.GET
    form, variant = QuestionForm(given), VariantForm(given)
    form.fields["query"].widget.attrs["autofocus"] = not (
        given.get("query") or given.get("messages")
    )
    form.fields["user_id"].widget.attrs["list"] = "recent-users"
    users = cache(partial(_recent_users, caller))  # Most replies to htmx never need them.
    context: dict[str, Any] = {"form": form, "variant": variant, "users": users}
    if form.is_valid() and form.asks():
        with form.catching():
            question = _question(caller, form)
            result = recall.recall(caller, question | {"explain": True})
            context |= _explained(result, question) | {"call": Call.to(request, "recall", question)}
            context |= _why(request, caller, question) | _compared(
                caller, variant, question, result
            )
    questions = sample.questions() if caller.project.is_sample else []
    return show(request, caller, "lab/page", **context, questions=questions)


@project_view("read", ASKS)
def why_not(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Answers below the lab's recall without repeating it, which would make another run."""
    form = QuestionForm(request.POST or request.GET)
    address = changed_url(url_of(caller.project, "lab"), request.GET, run=[])
    if htmx(request) and form.is_valid():
        with form.catching():
            context = _why(request, caller, _question(caller, form))
            page = show(request, caller, "lab/verdicts", **context, run_id=request.GET.get("run"))
            return replace_url(page, address)
    return go_to(request, address)


def _question(caller: Caller, form: QuestionForm) -> dict[str, Any]:
    question = form.question()
    if source := question.pop("exclude_as", None):
        question |= without_nulls({"exclude": _parameters_of(caller, source).get("exclude")})
    return question


def _parameters_of(caller: Caller, source: str) -> dict[str, Any]:
    for find in (evaluations.case, runs.get):
        with suppress(NotFound):
            return find(caller, source).parameters
    raise InvalidInput("is not the id of a run or a case", field="exclude_as")


def _explained(result: Recall, question: dict[str, Any]) -> dict[str, Any]:
    stages = dict(result.timings or {})
    return with_signals(result.hits) | {
        "result": result,
        "run_id": result.id,
        "question": Question.parse(question),
        "words": result.asked or question.get("query"),
        "took": stages.pop("total", None),
        "stages": stages.items(),
    }


def _compared(
    caller: Caller, variant: VariantForm, question: dict[str, Any], first: Recall
) -> dict[str, Any]:
    if variant.is_valid() and variant.changes():
        with variant.catching():
            changed = variant.applied_to(question)
            second = recall.recall(caller, changed | {"explain": True})
            a, b = Question.parse(question), Question.parse(changed)
            return {"sides": [Side("A", a, first, second), Side("B", b, second, first)]}
    return {}


def _why(request: HttpRequest, caller: Caller, question: dict[str, Any]) -> dict[str, Any]:
    form = WhyForm(request.POST or request.GET)
    wanted = form.cleaned_data["why"] if form.is_valid() else ""
    found = _records_named(caller, wanted, question.get("user_id")) if wanted else []
    verdicts = [recall.why_not(caller, question | {"record_id": record.id}) for record in found]
    return {"why": form, "wanted": wanted, "verdicts": list(zip(found, verdicts, strict=True))}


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


urlpatterns = [path("lab/", lab, name="lab"), path("lab/why-not/", why_not, name="why_not")]
