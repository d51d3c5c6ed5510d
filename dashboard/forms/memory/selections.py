"""The dialogs that act on many records, and the records that an address selects."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict
from django.utils.text import Truncator

from dashboard.forms.base import ReasonForm, ServiceForm, text_field
from quoth.types.records import DISTILLED_KINDS, Record

from .records import RecordFilter


class CountedForm(ServiceForm):
    expect = forms.CharField(required=False, widget=forms.HiddenInput)
    """The fingerprint of the records that the dialog counted. No others are taken."""


class SelectionForm(CountedForm, ReasonForm):
    pass


class ReviewsForm(CountedForm):
    reason = text_field("Reason", "Optional, for the audit trail")


class EraseForm(SelectionForm):
    echoes = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    """The turns that seem to repeat the selection, and are to go with it."""

    def offer(self, echoes: Iterable[Record]) -> None:
        choices = [(echo.id, Truncator(echo.text).chars(160)) for echo in echoes]
        self.fields["echoes"].choices = choices  # type: ignore[attr-defined]

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in super().given().items() if name != "echoes"}


class MoveForm(SelectionForm):
    LIMITS = ("to_user_id", "to_scope")

    to_user_id = text_field("To user", "Keep their user")
    to_scope = text_field("To scope", "Keep their scope")
    to_user_id.widget.attrs["autofocus"] = True


def filters_of(query: QueryDict) -> dict[str, Any]:
    """The list that an action was opened on."""
    form = RecordFilter(query)
    if not form.is_valid():
        raise BadRequest
    return form.given()


def selector_of(query: QueryDict, *, loose: bool = True) -> dict[str, Any]:
    """The ticked records, else one whole user, else all that the list's filters match."""
    if ids := query.getlist("ids"):
        return {"ids": ids}
    if "whole_user" in query:
        return {"user_id": query["whole_user"]}
    given = filters_of(query)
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
        "loose": loose,
        "all_users": "user_id" not in given,
        "status": given.get("status", "active"),
        "filters": {"and": conditions},
    }
