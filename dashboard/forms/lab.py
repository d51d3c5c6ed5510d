from typing import Any

from django import forms

from memory.engine.inputs import DEFAULT_SCOPE, Question

from .base import JsonField, ListField, ServiceForm, number_field, text_field


class QuestionForm(ServiceForm):
    FOLDED = ("session_id", "agent_id", "workspace", "now", "as_of")

    query = text_field("Question", "Ask what an agent would ask")
    user_id = text_field("Ask as", "The unnamed user")
    scopes = ListField(DEFAULT_SCOPE)
    token_budget = number_field("Token budget", Question.model_fields["token_budget"].default)
    limit = number_field("Hits", Question.model_fields["limit"].default)
    session_id = text_field("Session")
    agent_id = text_field("Agent")
    workspace = text_field("Workspace")
    now = text_field(
        "Asked at (UTC)", type="datetime-local", help_text="What “last week” counts from."
    )
    as_of = text_field(
        "As of (UTC)", type="datetime-local", help_text="Leaves out what came later."
    )
    filters = JsonField('{"role": "user", "metadata.priority": {"gte": 2}}')
    all_users = forms.BooleanField(label="Search every user", required=False)
    no_shared = forms.BooleanField(label="Leave out shared records", required=False)

    def folded(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FOLDED]

    def uses_more(self) -> bool:
        return any(
            self[name].value() for name in (*self.FOLDED, "filters", "all_users", "no_shared")
        )

    def question(self) -> dict[str, Any]:
        """The body of the same recall over REST."""
        body = self.given()
        return body | {"include_shared": False} if body.pop("no_shared", False) else body
