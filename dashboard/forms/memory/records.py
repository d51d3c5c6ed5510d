"""The forms that filter, add, edit, move and erase records."""

from collections.abc import Iterable
from typing import Any, get_args

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict
from django.utils.text import Truncator

from dashboard.formatting import words
from dashboard.forms.base import (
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
from quoth.types.records import DEFAULT_SCOPE, DISTILLED_KINDS, Kind, Record, Role, Status

_METADATA = '{"channel": "email"}'


class RecordFilter(FilterForm):
    FOLDED = (
        *("session_id", "agent_id", "workspace", "scope", "tag"),
        *("role", "status", "since", "until", "unnamed"),
    )

    q = text_field("Search records", "Search for words", type="search")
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


class EditRecordForm(ServiceForm):
    text = VerbatimField()
    tags = ListField(help_text="Separated by commas.")
    metadata = JsonField(_METADATA)
    expires_at = text_field("Expires at (UTC)", type="datetime-local", empty_value=None)
    reason = text_field("Reason", "For the audit trail")
    version = forms.IntegerField(widget=forms.HiddenInput)

    def changes(self) -> dict[str, Any]:
        """Only what differs, so that a field left alone keeps its exact line breaks and commas."""
        changed = set(self.changed_data) - {"version", "reason"}
        return {name: self.cleaned_data[name] for name in changed}


class SelectionForm(ReasonForm):
    selection = forms.CharField(required=False, widget=forms.HiddenInput)
    """The query string that opened the dialog."""
    counted = forms.IntegerField(widget=forms.HiddenInput)
    """How many records the dialog said. Records that arrive later are not taken unseen."""

    def options(self) -> dict[str, Any]:
        return {k: v for k, v in self.given().items() if k not in ("selection", "counted")}


class EraseForm(SelectionForm):
    echoes = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    """The turns that seem to repeat the selection, and are to go with it."""

    def offer(self, echoes: Iterable[Record]) -> None:
        choices = [(echo.id, Truncator(echo.text).chars(160)) for echo in echoes]
        self.fields["echoes"].choices = choices  # type: ignore[attr-defined]

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in super().options().items() if name != "echoes"}


class MoveForm(SelectionForm):
    to_user_id = text_field("To user", "Keep their user")
    to_scope = text_field("To scope", "Keep their scope")
    to_user_id.widget.attrs["autofocus"] = True


def selector_of(query: QueryDict) -> dict[str, Any]:
    """The ticked records, else one whole user, else all that the list's filters match."""
    if ids := query.getlist("ids"):
        return {"ids": ids}
    if "whole_user" in query:
        return {"user_id": query["whole_user"]}
    form = RecordFilter(query)
    if not form.is_valid():
        raise BadRequest
    given = form.given()
    exact = ("kind", "role", "scope", "agent_id", "workspace")
    conditions: list[dict[str, Any]] = [{name: given[name]} for name in exact if name in given]
    for name, field, test in [
        ("tag", "tags", "eq"),
        ("since", "occurred_at", "gte"),
        ("until", "occurred_at", "lt"),
    ]:
        if name in given:
            conditions.append({field: {test: given[name]}})
    if "unnamed" in given:
        conditions.append({"user_id": None})
    if "kind" not in given:
        conditions.append({"not": {"kind": {"in": list(DISTILLED_KINDS)}}})
    return {
        **{name: given[name] for name in ("user_id", "session_id", "q") if name in given},
        "all_users": "user_id" not in given,
        "status": given.get("status", "active"),
        "filters": {"and": conditions},
    }
