from django import forms

from dashboard.forms.base import FilterForm, ServiceForm, VerbatimField, id_field, text_field


class UserFilter(FilterForm):
    user_id = id_field("User", "Any user")


class FactFilter(UserFilter):
    FOLDED = ("entity", "key")

    q = text_field("Search facts", "Search for words", type="search")
    kind = forms.ChoiceField(
        required=False, choices=[("", "Facts"), ("lesson", "Lessons"), ("summary", "Summaries")]
    )
    history = forms.ChoiceField(
        label="Show", required=False, choices=[("", "Current"), ("true", "Current and past")]
    )
    entity = text_field("Names")
    key = id_field("Key")


class ReviewForm(ServiceForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    reason = text_field("Reason", "For the audit trail")


class ApprovalForm(ReviewForm):
    text = VerbatimField(help_text="Correct it here if it is not quite right.")
