"""The retrieval lab: ask as an agent would, and see why each hit ranked where it did."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.http import HttpRequest, HttpResponse

from accounts.access import Caller
from dashboard.forms.lab import QuestionForm
from dashboard.pages import project_view, show
from dashboard.snippets import Call
from memory.engine.inputs import Question
from memory.engine.results import Hit, Recall
from memory.services import recall, records, sample

RECENT_RECORDS = 100
SUGGESTED_USERS = 6


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    value: float

    @property
    def size(self) -> float:
        return abs(self.value)

    @property
    def tone(self) -> str:
        return "bad" if self.value < 0 else ""


@project_view("read")
def lab(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = QuestionForm(request.GET)
    form.fields["query"].widget.attrs["autofocus"] = not request.GET.get("query")
    form.fields["user_id"].widget.attrs["list"] = "recent-users"
    users = cache(partial(_recent_users, caller))  # Most replies to htmx never need them.
    context: dict[str, Any] = {"form": form, "users": users}
    if form.is_valid() and form.cleaned_data["query"]:
        with form.catching():
            question = form.question()
            result = recall.recall(caller, question | {"explain": True})
            context |= _explained(result, question) | {"call": Call.to(request, "recall", question)}
    questions = sample.questions() if caller.project.is_sample else []
    return show(request, caller, "lab", **context, questions=questions)


def _signals(hit: Hit) -> list[Signal]:
    """The signals that moved the hit, strongest first."""
    moved = [Signal(name, value) for name, value in (hit.signals or {}).items() if round(value, 2)]
    return sorted(moved, key=lambda signal: -signal.size)


def _explained(result: Recall, question: dict[str, Any]) -> dict[str, Any]:
    signals = [_signals(hit) for hit in result.hits]
    stages = dict(result.timings or {})
    return {
        "result": result,
        "question": Question.parse(question),
        "hits": list(zip(result.hits, signals, strict=True)),
        "strongest": max((signal.size for row in signals for signal in row), default=0),
        "took": stages.pop("total", None),
        "stages": stages.items(),
    }


def _recent_users(caller: Caller) -> list[str]:
    recent = records.search(caller, {"limit": RECENT_RECORDS}).results
    return list(dict.fromkeys(r.user_id for r in recent if r.user_id))[:SUGGESTED_USERS]
