from django import forms

from dashboard.forms.base import ServiceForm, text_field
from memory.services.webhooks.endpoints import EVENTS


class WebhookForm(ServiceForm):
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
