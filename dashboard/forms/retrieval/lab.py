import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from dashboard.forms.base import (
    FilterForm,
    JsonField,
    ListField,
    ServiceForm,
    id_field,
    number_field,
    text_field,
)
from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import to_json
from quoth.types.recall import Question
from quoth.types.records import DEFAULT_SCOPE

SAME = "As in A"
_TURN = re.compile(r"(?im)^(user|assistant|system|developer|tool):[ \t]*")
_EXAMPLE = "user: Where should we eat on Friday?\nassistant: Thai or Italian?\nuser: the first one"


class ChatField(forms.Field):
    """A list of messages in JSON, or turns that each begin with a role."""

    def __init__(self, **options: Any) -> None:
        box = forms.Textarea({"rows": 5, "spellcheck": "false", "placeholder": _EXAMPLE})
        super().__init__(required=False, widget=box, **options)

    def to_python(self, value: Any) -> Any:
        text = (value or "").replace("\r\n", "\n").strip()
        if text.startswith(("[", "{")):
            try:
                given = json.loads(text)
            except (ValueError, RecursionError) as error:
                raise ValidationError(f"This is not valid JSON. {error}.") from None
            return given.get("messages", [given]) if isinstance(given, dict) else given
        opening, *rest = _TURN.split(text)
        turns = [("user", opening)] * bool(opening) + list(zip(rest[::2], rest[1::2], strict=True))
        return [{"role": role.lower(), "content": said.strip()} for role, said in turns]


def _score_field(placeholder: str) -> forms.FloatField:
    box = forms.NumberInput({"placeholder": placeholder, "step": "any"})
    return forms.FloatField(label="Least score", required=False, widget=box)


def _switch(label: str, blank: str = SAME) -> forms.NullBooleanField:
    choices = [("", blank), ("true", "Yes"), ("false", "No")]
    return forms.NullBooleanField(label=label, widget=forms.Select(choices=choices))


class QuestionForm(FilterForm):
    FOLDED = ("session_id", "agent_id", "workspace", "now", "as_of", "min_score", "exclude_as")
    SWITCHES = ("all_users", "no_shared", "rerank")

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
    now = text_field(
        "Asked at (UTC)", type="datetime-local", help_text="What “last week” counts from."
    )
    as_of = text_field(
        "As of (UTC)", "2026-04-30, or a time", help_text="Leaves out what came later."
    )
    min_score = _score_field("By relevance")
    exclude_as = text_field("Exclusions of", "A run's or a case's id")
    filters = JsonField('{"role": "user", "metadata.priority": {"gte": 2}}')
    all_users = forms.BooleanField(label="Search every user", required=False)
    no_shared = forms.BooleanField(label="Leave out shared records", required=False)
    rerank = forms.BooleanField(label="Rerank with a cross-encoder", required=False)

    @classmethod
    def typed(cls, question: Mapping[str, Any], source: str) -> dict[str, str]:
        """What to fill in to ask the question of a run or a case, given as the body of a recall.
        Its exclusions may be too many for an address, so they go by its id, `source`."""
        asked = Question.parse(without_nulls(question))
        given = asked.model_dump(exclude_defaults=True) | {"no_shared": not asked.include_shared}
        given["query"] = " ".join(asked.query.splitlines())  # The box has one line.
        given |= {"profile": "true"} if asked.profile else {}
        given |= {"exclude_as": source} if asked.exclude else {}
        if asked.as_of:  # Exactly, and as a date if it is the end of one.
            until = asked.as_of.astimezone(UTC).replace(tzinfo=None).isoformat()
            given["as_of"] = until.removesuffix("T23:59:59.999999")
        return {
            name: _as_typed(value)
            for name, value in given.items()
            if name in cls.base_fields and value is not False
        }

    def asks(self) -> bool:
        return bool(self.cleaned_data["query"] or self.cleaned_data["messages"])

    def uses_chat(self) -> bool:
        return bool(self["messages"].value()) or self["profile"].value() is not None

    def uses_more(self) -> bool:
        return any(self[name].value() for name in (*self.FOLDED, "filters", *self.SWITCHES))

    def question(self) -> dict[str, Any]:
        """The body of the same recall over REST."""
        body = self.given()
        if self.cleaned_data["profile"] is False:
            body["profile"] = False
        if isinstance(body.get("messages"), list) and "query" in body:
            body["messages"] = [*body["messages"], {"role": "user", "content": body.pop("query")}]
        return body | {"include_shared": False} if body.pop("no_shared", False) else body


class VariantForm(FilterForm):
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
    now = text_field("Asked at (UTC)", type="datetime-local")
    as_of = text_field("As of (UTC)", SAME)
    include_shared = _switch("Shared records")
    rerank = _switch("Rerank")
    profile = _switch("Profile")
    filters = JsonField(SAME)

    def is_used(self) -> bool:
        return any(self.data.get(field.html_name) for field in self)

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


def _as_typed(value: Any) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds")
    if isinstance(value, list):
        return ", ".join(value)
    return "on" if value is True else to_json(value) if isinstance(value, dict) else str(value)
