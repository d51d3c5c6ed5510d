"""The retrieval lab: ask as an agent would, and see why each hit ranked where it did."""

from collections import defaultdict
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


def signals_of(hits: list[Hit]) -> list[list[Signal]]:
    """For each hit, the signals that moved any of them, in one order: strongest first."""
    strength: dict[str, float] = defaultdict(float)
    for hit in hits:
        for name, value in (hit.signals or {}).items():
            strength[name] += abs(value)
    names = sorted(filter(strength.get, strength), key=lambda name: -strength[name])
    return [[Signal(name, (hit.signals or {}).get(name, 0)) for name in names] for hit in hits]


def _explained(result: Recall, question: dict[str, Any]) -> dict[str, Any]:
    signals = signals_of(result.hits)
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
