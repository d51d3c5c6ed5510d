from django import forms

from memory.services.webhooks.endpoints import EVENTS

from .base import ServiceForm, text_field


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
