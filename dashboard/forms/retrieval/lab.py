import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from dashboard.forms.base import (
    FilterForm,
    JsonField,
    ListField,
    ServiceForm,
    id_field,
    number_field,
    text_field,
)
from dashboard.forms.retrieval.chats import ChatField
from quoth.types.common.validation import to_json
from quoth.types.recall import Question
from quoth.types.records import DEFAULT_SCOPE

SAME = "As in A"
_TIME = "2026-04-30T18:00-07:00"
_FRACTION = re.compile(r"\.\d+")
_IN_RECALL = {"no_shared": "include_shared"}


def _score_field(placeholder: str) -> forms.FloatField:
    box = forms.NumberInput({"placeholder": placeholder, "step": "any"})
    return forms.FloatField(label="Least score", required=False, widget=box)


def _switch(label: str, blank: str = SAME) -> forms.NullBooleanField:
    choices = [("", blank), ("true", "Yes"), ("false", "No")]
    return forms.NullBooleanField(label=label, widget=forms.Select(choices=choices))


class _LabForm(FilterForm):
    def as_sent(self) -> dict[str, str]:
        """What was filled in, for another form or a link to send again."""
        return {f.html_name: sent for f in self if (sent := self.data.get(f.html_name))}


class QuestionForm(_LabForm):
    """In a replay it holds the `original` question, and changes only what its user has changed.

    So a field of a recall that the form does not offer, or cannot spell exactly, is still asked.
    """

    FOLDED = ("session_id", "agent_id", "workspace", "now", "as_of", "min_score")

    query = text_field("Question", "Ask what an agent would ask")
    messages = ChatField(
        label="The chat so far",
        help_text="Begin each turn with user: or assistant:, or paste messages as JSON. "
        "A question above is the user's next turn.",
    )
    profile = _switch("Begin with the profile", "With a chat")
    user_id = id_field("Ask as", "The unnamed user")
    scopes = ListField(DEFAULT_SCOPE)
    token_budget = number_field("Token budget", Question.model_fields["token_budget"].default)
    limit = number_field("Hits", Question.model_fields["limit"].default)
    session_id = id_field("Session")
    agent_id = id_field("Agent")
    workspace = id_field("Workspace")
    now = text_field("Asked at", _TIME, help_text="What “last week” counts from.")
    as_of = text_field("As of", "2026-04-30, or a time", help_text="Leaves out what came later.")
    min_score = _score_field("By relevance")
    replay = forms.CharField(required=False, widget=forms.HiddenInput)
    filters = JsonField('{"role": "user", "metadata.priority": {"gte": 2}}')
    all_users = forms.BooleanField(label="Search every user", required=False)
    no_shared = forms.BooleanField(label="Leave out shared records", required=False)
    rerank = forms.BooleanField(label="Rerank with a cross-encoder", required=False)

    def __init__(self, given: QueryDict, original: Mapping[str, Any] | None = None) -> None:
        self.original, self._typed, filled = original or {}, _typed(original or {}), given.copy()
        if not given.keys() & {"query", "messages"}:  # The address has only the run's id.
            for name, value in self._typed.items():
                filled.setdefault(name, value)
        super().__init__(filled)

    def asks(self) -> bool:
        return bool(self.cleaned_data["query"] or self.cleaned_data["messages"])

    def question(self) -> dict[str, Any]:
        """The body of the same recall over REST."""
        changed = {
            _IN_RECALL.get(name, name)
            for name in self.fields.keys() - {"replay"}
            if self.data.get(name, "") != self._typed.get(name, "")
        }
        changed |= {"query"} if "messages" in changed else set()
        kept = {name: value for name, value in self.original.items() if name not in changed}
        return kept | {name: value for name, value in self._filled().items() if name in changed}

    def _filled(self) -> dict[str, Any]:
        body = self.given()
        if self.cleaned_data["profile"] is False:
            body["profile"] = False
        if isinstance(body.get("messages"), list) and "query" in body:
            body["messages"] = [*body["messages"], {"role": "user", "content": body.pop("query")}]
        return body | {"include_shared": False} if body.pop("no_shared", False) else body


class VariantForm(_LabForm):
    """Side B of a comparison: only what differs from side A."""

    FOLDED = (
        *("limit", "min_score", "session_id", "agent_id", "workspace"),
        *("now", "as_of", "include_shared", "rerank", "profile", "filters"),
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
    now = text_field("Asked at", SAME)
    as_of = text_field("As of", SAME)
    include_shared = _switch("Shared records")
    rerank = _switch("Rerank")
    profile = _switch("Profile")
    filters = JsonField(SAME)

    def is_used(self) -> bool:
        return bool(self.as_sent())

    def uses_more(self) -> bool:
        return any(self.data.get(field.html_name) for field in self.folded())

    def changes(self) -> dict[str, Any]:
        return self.given() | {name: no for name, no in self.cleaned_data.items() if no is False}

    def applied_to(self, question: dict[str, Any]) -> dict[str, Any]:
        changes = self.changes()
        if "query" in changes:
            question = {name: value for name, value in question.items() if name != "messages"}
        return question | changes | ({"all_users": False} if "user_id" in changes else {})


class WhyForm(ServiceForm):
    why = text_field("Record", "Its id, its external id, or some of its words")
    hit = forms.CharField(required=False)  # Sent by a hit's own button, in place of what is typed.


def _typed(question: Mapping[str, Any]) -> dict[str, str]:
    """The body of a recall, as a browser would send it back from the form."""
    typed = {}
    for name, value in question.items():
        field = QuestionForm.base_fields.get(name)
        if isinstance(field, forms.NullBooleanField):
            typed[name] = to_json(value)
        elif isinstance(field, forms.BooleanField):
            typed[name] = "on" * value
        elif name in ("now", "as_of"):
            typed[name] = _FRACTION.sub("", value.removesuffix("T23:59:59.999999Z"))
        elif field:
            typed[name] = _on_one_line(value)
    return typed | ({"no_shared": "on"} if question.get("include_shared") is False else {})


def _on_one_line(value: Any) -> str:
    if isinstance(value, dict):
        return to_json(value) if value else ""
    return " ".join((", ".join(value) if isinstance(value, list) else str(value)).splitlines())
