from django import forms

from dashboard.forms.base import (
    EditForm,
    FilterForm,
    ServiceForm,
    VerbatimField,
    id_field,
    text_field,
)
from quoth.types import limits


class UserFilter(FilterForm):
    user_id = id_field("User", "Any user")


class FactFilter(UserFilter):
    FOLDED = ("entity", "key", "unnamed")

    q = text_field("Search facts", "Search for words", type="search")
    kind = forms.ChoiceField(
        required=False, choices=[("", "Facts"), ("lesson", "Lessons"), ("summary", "Summaries")]
    )
    history = forms.ChoiceField(
        label="Show", required=False, choices=[("", "Current"), ("true", "Current and past")]
    )
    entity = text_field("Names")
    key = id_field("Key")
    unnamed = forms.BooleanField(label="Only the unnamed user", required=False)


class DecisionForm(ServiceForm):
    version = forms.IntegerField()
    decision = forms.ChoiceField(choices=[("approve", "Approve"), ("reject", "Reject")])


class ApprovalForm(EditForm):
    UNSTORED = ("reason", "version")

    text = VerbatimField(help_text="Correct it here if it is not quite right.")
    reason = text_field("Reason", "Optional, for the audit trail")
    version = forms.IntegerField(widget=forms.HiddenInput)


class AssessmentForm(ServiceForm):
    reason = forms.CharField(
        max_length=limits.REASON_LENGTH, widget=forms.Textarea({"rows": 3, "autofocus": True})
    )
    version = forms.IntegerField(widget=forms.HiddenInput)
