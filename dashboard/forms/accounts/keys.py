from datetime import datetime, timedelta

from django import forms
from django.utils import timezone

from accounts import keys
from dashboard.forms.base import ListField, ServiceForm, number_field, text_field

PERMISSIONS = [
    ("read", "Recall, get and list records"),
    ("write", "Add, edit, revoke and import"),
    ("delete", "Erase for good"),
    ("admin", "All of those, and keys, settings, export and logs"),
]
_DAYS = [("", "Never"), *((n, f"In {n} days") for n in (7, 30, 90)), (365, "In a year")]
_HOURS = [
    (0, "Stops at once"),
    (1, "Works for an hour"),
    (24, "Works for a day"),
    (168, "Works for a week"),
]


class NameForm(ServiceForm):
    name = forms.CharField(
        help_text="Say where it is used, so that you know what stops if you revoke it.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}),
    )


class KeyChangeForm(NameForm):
    requests_per_minute = number_field("Requests a minute", "Server default")


class OrganizationKeyForm(NameForm):
    expires_at = forms.ChoiceField(label="Expires", choices=_DAYS, required=False)

    def clean_expires_at(self) -> datetime | None:
        days = self.cleaned_data["expires_at"]
        return timezone.now() + timedelta(days=int(days)) if days else None


class KeyForm(OrganizationKeyForm, KeyChangeForm):
    permissions = forms.MultipleChoiceField(
        choices=PERMISSIONS,
        initial=keys.DEFAULT_PERMISSIONS,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )
    user_id = text_field("Only this user", "Any user")
    scopes = ListField("Every scope", label="Only these scopes", help_text="With commas between.")

    def has_limits(self) -> bool:
        return any(self[name].value() for name in ("user_id", "scopes", "requests_per_minute"))


class RotationForm(ServiceForm):
    hours = forms.TypedChoiceField(label="The old key", choices=_HOURS, coerce=int, initial=24)


class KeyFilter(forms.Form):
    ended = forms.BooleanField(required=False)
    after = forms.UUIDField(required=False)
