from typing import Any

from django import forms
from django.utils.text import Truncator

from dashboard.forms.base import ListField, ServiceForm, choice_field, id_field, text_field
from quoth.types.runs import Run

INTERFACES = {"rest": "REST", "mcp": "MCP", "mem0": "Mem0", "dashboard": "Dashboard"}
_ONLY: dict[str, dict[str, Any]] = {
    "empty": {"empty": True},
    "slow": {"slow": True},
    "down-voted": {"rating": "down"},
    "up-voted": {"rating": "up"},
}


class RunFilter(ServiceForm):
    q = text_field("Search", "Search queries", type="search")
    user_id = id_field("User", "User id")
    only = choice_field("Show", _ONLY, blank="All runs")
    interface = forms.ChoiceField(
        label="Interface", required=False, choices=[("", "Any interface"), *INTERFACES.items()]
    )
    record_id = forms.CharField(label="Returned", required=False, widget=forms.HiddenInput)

    def given(self) -> dict[str, Any]:
        given = super().given()
        return _ONLY.get(given.pop("only", ""), {}) | given

    def chips(self) -> list[forms.BoundField]:
        return [self["record_id"]]


class FeedbackForm(ServiceForm):
    """The thumbs and the note are sent apart, and each leaves the other as it was."""

    rating = forms.CharField(required=False)
    note = text_field("Note", "What was wrong, or missing?")

    def applied_to(self, run: Run) -> dict[str, Any]:
        sent = {
            name: value or None for name, value in self.cleaned_data.items() if name in self.data
        }
        return {"rating": run.rating, "note": run.note} | sent


class SaveCaseForm(ServiceForm):
    returned = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    expected = ListField(
        "Ids or external ids", label="Records that it missed", help_text="With commas between them."
    )

    expected_answer = text_field(
        "Expected answer", help_text="With one, evaluations also ask the project's model."
    )
    unanswerable = forms.BooleanField(label="There is no answer in memory", required=False)

    def offer(self, run: Run, expected: str) -> None:
        """What the run returned, with the `expected` record ticked or filled in."""
        said = [hit.text for hit in run.hits if hit.text]
        # A statement's fact is a part of its message, and would be offered as a twin of it.
        twins = {f.record_id for f in run.facts if f.text and any(f.text in hit for hit in said)}
        facts = [fact for fact in run.facts if fact.record_id not in twins - {expected}]
        current = {each.record_id: each.text for each in (*run.hits, *facts) if each.text}
        choices = [(record_id, Truncator(text).chars(160)) for record_id, text in current.items()]
        self.fields["returned"].choices = choices  # type: ignore[attr-defined]
        self.initial = {"returned": [expected]} if expected in current else {"expected": expected}

    def expectation(self) -> dict[str, Any]:
        """Empty if nothing was chosen or filled in."""
        given = self.given()
        records = [*given.pop("returned", []), *given.get("expected", [])]
        return given | ({"expected": records} if records else {})
