from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django import forms

from quoth.types.recall import Question
from quoth.types.records import DEFAULT_SCOPE
from quoth.types.validation import to_json, without_nulls

from .base import FilterForm, JsonField, ListField, ServiceForm, id_field, number_field, text_field

SAME = "As in A"


def _score_field(placeholder: str) -> forms.FloatField:
    box = forms.NumberInput({"placeholder": placeholder, "step": "any"})
    return forms.FloatField(label="Least score", required=False, widget=box)


def _switch(label: str) -> forms.NullBooleanField:
    choices = [("", SAME), ("true", "Yes"), ("false", "No")]
    return forms.NullBooleanField(label=label, widget=forms.Select(choices=choices))


class QuestionForm(FilterForm):
    FOLDED = ("session_id", "agent_id", "workspace", "now", "as_of", "min_score")
    SWITCHES = ("all_users", "no_shared", "rerank")

    query = text_field("Question", "Ask what an agent would ask")
    user_id = id_field("Ask as", "The unnamed user")
    scopes = ListField(DEFAULT_SCOPE)
    token_budget = number_field("Token budget", Question.model_fields["token_budget"].default)
    limit = number_field("Hits", Question.model_fields["limit"].default)
    session_id = id_field("Session")
    agent_id = id_field("Agent")
    workspace = id_field("Workspace")
    now = text_field(
        "Asked at (UTC)", type="datetime-local", help_text="What “last week” counts from."
    )
    as_of = text_field(
        "As of (UTC)", "2026-04-30, or a time", help_text="Leaves out what came later."
    )
    min_score = _score_field("By relevance")
    filters = JsonField('{"role": "user", "metadata.priority": {"gte": 2}}')
    all_users = forms.BooleanField(label="Search every user", required=False)
    no_shared = forms.BooleanField(label="Leave out shared records", required=False)
    rerank = forms.BooleanField(label="Rerank with a cross-encoder", required=False)

    @classmethod
    def typed(cls, question: Mapping[str, Any]) -> dict[str, str]:
        """What to fill in to ask this question, given as the body of a recall."""
        asked = Question.parse(without_nulls(question))
        given = asked.model_dump(exclude_defaults=True) | {"no_shared": not asked.include_shared}
        if asked.as_of:  # Exactly, and as a date if it is the end of one.
            until = asked.as_of.astimezone(UTC).replace(tzinfo=None).isoformat()
            given["as_of"] = until.removesuffix("T23:59:59.999999")
        return {
            name: _as_typed(value)
            for name, value in given.items()
            if name in cls.base_fields and value is not False
        }

    def uses_more(self) -> bool:
        return any(self[name].value() for name in (*self.FOLDED, "filters", *self.SWITCHES))

    def question(self) -> dict[str, Any]:
        """The body of the same recall over REST."""
        body = self.given()
        return body | {"include_shared": False} if body.pop("no_shared", False) else body


class VariantForm(FilterForm):
    """Side B of a comparison: only what differs from side A."""

    FOLDED = (
        *("limit", "min_score", "session_id", "agent_id", "workspace"),
        *("now", "as_of", "include_shared", "rerank", "filters"),
    )

    prefix = "b"

    query = text_field("Query of B", SAME)
    user_id = id_field("User of B", SAME)
    scopes = ListField(SAME, label="Scopes of B")
    token_budget = number_field("Budget of B", SAME)
    limit = number_field("Hits", SAME)
    min_score = _score_field(SAME)
    session_id = id_field("Session", SAME)
    agent_id = id_field("Agent", SAME)
    workspace = id_field("Workspace", SAME)
    now = text_field("Asked at (UTC)", type="datetime-local")
    as_of = text_field("As of (UTC)", SAME)
    include_shared = _switch("Shared records")
    rerank = _switch("Rerank")
    filters = JsonField(SAME)

    def is_used(self) -> bool:
        return any(self.data.get(field.html_name) for field in self)

    def uses_more(self) -> bool:
        return any(self.data.get(field.html_name) for field in self.folded())

    def changes(self) -> dict[str, Any]:
        return self.given() | {name: no for name, no in self.cleaned_data.items() if no is False}

    def applied_to(self, question: dict[str, Any]) -> dict[str, Any]:
        changes = self.changes()
        return question | changes | ({"all_users": False} if "user_id" in changes else {})


class WhyForm(ServiceForm):
    why = text_field("Record", "Its id, its external id, or some of its words")


def _as_typed(value: Any) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds")
    if isinstance(value, list):
        return ", ".join(value)
    return "on" if value is True else to_json(value) if isinstance(value, dict) else str(value)
