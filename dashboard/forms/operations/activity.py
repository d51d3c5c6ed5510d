from collections.abc import Iterable
from typing import get_args

from django import forms

from accounts import keys
from accounts.access import Caller
from dashboard.audit_sentences import OF_ACCOUNTS, OF_MEMORY
from dashboard.formatting import words
from dashboard.forms.base import FilterForm, choice_field, id_field, text_field
from quoth.types.jobs import JobStatus

STATUSES = [
    ("", "Any status"),
    ("2xx", "Succeeded"),
    ("4xx", "Refused"),
    ("429", "Over a limit"),
    ("5xx", "Failed"),
]
MOST_KEYS = 200


class ActivityFilter(FilterForm):
    def offer(self, caller: Caller) -> None:
        """Fill in the choices that depend on the project."""


class DatedFilter(ActivityFilter):
    since = text_field("From, UTC", type="datetime-local")
    until = text_field("Until, UTC", type="datetime-local")


class RequestFilter(DatedFilter):
    FOLDED = ("interface", "since", "until")

    route = text_field("Route", "Route, such as /api/v1/recall")
    status = forms.CharField(required=False, widget=forms.Select(choices=STATUSES))
    key_id = forms.CharField(label="Key", required=False, widget=forms.Select)
    interface = text_field("Interface", "rest")

    def offer(self, caller: Caller) -> None:
        found = [(key.id, str(key)) for key in keys.listed(caller)[:MOST_KEYS]]
        self.fields["key_id"].widget.choices = [("", "Any key"), *found]


class JobFilter(ActivityFilter):
    status = choice_field("Status", get_args(JobStatus), blank="Any status")


def _actions(known: Iterable[str]) -> forms.CharField:
    choices = [(action, words(action.replace(".", " "))) for action in sorted(known)]
    menu = forms.Select(choices=[("", "Any change"), *choices])
    return forms.CharField(label="Change", required=False, widget=menu)


class AuditFilter(DatedFilter):
    actor = text_field("Who", "Who, by email address")


class AccountAuditFilter(AuditFilter):
    FOLDED = ("since", "until")

    action = _actions(OF_ACCOUNTS)


class MemoryAuditFilter(AuditFilter):
    FOLDED = ("user_id", "record_id", "since", "until")

    action = _actions(OF_MEMORY)
    user_id = id_field("User")
    record_id = text_field("Record id")
