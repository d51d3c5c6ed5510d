from typing import Any

from django import forms

from dashboard.forms.base import EditForm, ServiceForm, number_field, text_field
from quoth.types.common.nulls import without_nulls
from quoth.types.erasure import DuePage
from quoth.types.errors import InvalidInput
from quoth.types.settings import RetentionRule


def _hidden() -> forms.CharField:
    return forms.CharField(required=False, widget=forms.HiddenInput)


class LogsForm(EditForm):
    keep_runs_days = forms.IntegerField(label="Keep recall runs for (days)")
    keep_logs_days = forms.IntegerField(label="Keep the request log for (days)")


class RulesChange(EditForm):
    """A change to the rules. Alone, it removes the one that it was opened on."""

    UNSTORED = ("reason", "previewed")

    reason = text_field("Reason", "For the audit trail")
    previewed = _hidden()

    def in_place_of(self, old: RetentionRule | None, others: list[RetentionRule]) -> list[Any]:
        return []


class RuleForm(RulesChange):
    scope = text_field(
        "Scope",
        "Every scope",
        help_text="Left empty, it covers each scope with no rule of its own.",
    )
    archive_after_days = number_field("Revoke after (days)", "Never")
    erase_after_days = number_field("Erase after (days)", "Never")

    def in_place_of(self, old: RetentionRule | None, others: list[RetentionRule]) -> list[Any]:
        changes = {name: None if typed == "" else typed for name, typed in self.changes().items()}
        fields = (old or RetentionRule()).model_dump() | changes
        revoke, erase = fields["archive_after_days"], fields["erase_after_days"]
        if revoke and erase and revoke >= erase:
            raise InvalidInput("must be later than revoking", field="erase_after_days")
        rule = RetentionRule.parse(without_nulls(fields))
        if rule == RetentionRule():
            raise InvalidInput("Give a number of days, or name a scope to keep for good.")
        if any(other.scope == rule.scope for other in others):
            raise InvalidInput("has a rule already. Edit that one", field="scope")
        return [rule]


class ApplyForm(ServiceForm):
    """Carries which records the dialog counted."""

    at = _hidden()
    expect = _hidden()

    @classmethod
    def of(cls, page: DuePage) -> "ApplyForm":
        return cls(initial={"at": page.at.isoformat(), "expect": page.fingerprint})
