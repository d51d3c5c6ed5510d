"""The forms that filter, add and edit records."""

from typing import Any, get_args

from django import forms

from dashboard.formatting import words
from dashboard.forms.base import (
    EditForm,
    FilterForm,
    JsonField,
    ListField,
    ReasonForm,
    ServiceForm,
    VerbatimField,
    choice_field,
    id_field,
    text_field,
)
from quoth.types.records import DEFAULT_SCOPE, Kind, Role, Status

_METADATA = '{"channel": "email"}'


class RecordFilter(FilterForm):
    FOLDED = (
        *("session_id", "agent_id", "workspace", "scope", "tag"),
        *("role", "status", "since", "until", "unnamed"),
    )

    q = text_field("Search records", "Search words, ids and speakers", type="search")
    user_id = id_field("User", "Any user")
    kind = choice_field("Kind", get_args(Kind), "Any kind")
    order = forms.ChoiceField(
        label="Sort", required=False, choices=[("", "Newest first"), ("oldest", "Oldest first")]
    )
    session_id = id_field("Session")
    agent_id = id_field("Agent")
    workspace = id_field("Workspace")
    scope = id_field("Scope")
    tag = id_field("Tag")
    role = choice_field("Role", get_args(Role), "Any role")
    status = forms.ChoiceField(
        required=False,
        choices=[("", "Active"), *((s, words(s)) for s in [*get_args(Status)[1:], "all"])],
    )
    since = text_field("Said from", type="date")
    until = text_field("Said before", type="date")
    unnamed = forms.BooleanField(label="Only the unnamed user", required=False)

    def given(self) -> dict[str, Any]:
        given = super().given()
        return given | {"loose": True} if "q" in given else given

    def narrows(self) -> bool:
        return any(field.value() for field in self if field.name != "order")


class NewRecordForm(ServiceForm):
    text = VerbatimField(help_text="Kept word for word.")
    user_id = text_field("User", "The unnamed user")
    kind = choice_field("Kind", get_args(Kind))
    session_id = text_field("Session")
    speaker = text_field("Speaker")
    role = choice_field("Role", get_args(Role))
    scope = text_field("Scope", DEFAULT_SCOPE)
    occurred_at = text_field(
        "Said at (UTC)", type="datetime-local", help_text="Now, if left empty."
    )
    tags = ListField(help_text="Separated by commas.")
    metadata = JsonField(_METADATA)
    shared = forms.BooleanField(label="Let every user of the project recall it", required=False)


class EditRecordForm(EditForm):
    UNSTORED = ("reason", "version")

    text = VerbatimField()
    tags = ListField(help_text="Separated by commas.")
    metadata = JsonField(_METADATA)
    expires_at = text_field("Expires at (UTC)", type="datetime-local", empty_value=None)
    reason = text_field("Reason", "For the audit trail")
    version = forms.IntegerField(widget=forms.HiddenInput)

    def changes(self) -> dict[str, Any]:
        """A colleague's new tags and keys stay, beside this user's."""
        changes = super().changes()
        if "tags" in changes:
            changes["tags"] = self.merged("tags")
        if "metadata" in changes:
            changes["metadata"] = self._merged_metadata()
        return changes

    def _merged_metadata(self) -> dict[str, Any]:
        before, typed = self._before("metadata"), self.cleaned_data["metadata"]
        kept = {k: v for k, v in self.initial["metadata"].items() if k in typed or k not in before}
        return kept | {k: v for k, v in typed.items() if k not in before or before[k] != v}


class RollbackForm(ReasonForm):
    version = forms.IntegerField(required=False, widget=forms.HiddenInput)
