"""The retrieval lab: ask as an agent would, and see why each hit ranked where it did."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django_htmx.http import replace_url

from accounts.access import Caller
from dashboard.forms.lab import QuestionForm, VariantForm, WhyForm
from dashboard.pages import changed_url, go_to, htmx, project_view, show, url_of
from dashboard.signal_bars import with_signals
from dashboard.snippets import Call
from memory.services import recall, records
from memory.services.projects import sample
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.recall import Hit, Question, Recall
from quoth.types.records import Record
from quoth.types.validation import without_nulls

SUGGESTED_USERS = 6
MOST_EXPLAINED = 3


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

    def in_common(self) -> int:
        return sum(rank is not None for _, rank in self.hits())


@project_view("read")
def lab(request: HttpRequest, caller: Caller) -> HttpResponse:
    form, variant = QuestionForm(request.GET), VariantForm(request.GET)
    form.fields["query"].widget.attrs["autofocus"] = not request.GET.get("query")
    form.fields["user_id"].widget.attrs["list"] = "recent-users"
    users = cache(partial(_recent_users, caller))  # Most replies to htmx never need them.
    context: dict[str, Any] = {"form": form, "variant": variant, "users": users}
    if form.is_valid() and form.cleaned_data["query"]:
        with form.catching():
            question = form.question()
            result = recall.recall(caller, question | {"explain": True})
            context |= _explained(result, question) | {"call": Call.to(request, "recall", question)}
            context |= _why(request, caller, question) | _compared(
                caller, variant, question, result
            )
    questions = sample.questions() if caller.project.is_sample else []
    return show(request, caller, "lab/page", **context, questions=questions)


@project_view("read")
def why_not(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Answers below the lab's recall without repeating it, which would make another run."""
    form = QuestionForm(request.GET)
    address = changed_url(url_of(caller.project, "lab"), request.GET, run=[])
    if htmx(request) and form.is_valid():
        with form.catching():
            context = _why(request, caller, form.question())
            page = show(request, caller, "lab/verdicts", **context, run_id=request.GET.get("run"))
            return replace_url(page, address)
    return go_to(request, address)


def _explained(result: Recall, question: dict[str, Any]) -> dict[str, Any]:
    stages = dict(result.timings or {})
    return with_signals(result.hits) | {
        "result": result,
        "run_id": result.id,
        "question": Question.parse(question),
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
    form = WhyForm(request.GET)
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
