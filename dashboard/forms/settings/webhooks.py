from django import forms

from dashboard.forms.base import EditForm, text_field
from memory.services.webhooks.endpoints import EVENTS


class WebhookForm(EditForm):
    url = forms.CharField(
        label="Address",
        widget=forms.URLInput(
            {"placeholder": "https://example.com/hooks/quoth", "autofocus": True}
        ),
    )
    description = text_field("Description", "What receives it")
    events = forms.MultipleChoiceField(
        choices=[(event, event) for event in EVENTS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
