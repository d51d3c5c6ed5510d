from datetime import UTC, datetime, time, timedelta

from django import forms
from django.utils import timezone

from accounts import keys
from dashboard.forms.base import EditForm, ListField, ServiceForm, number_field, text_field

PERMISSIONS = [
    ("read", "Recall, get and list records"),
    ("write", "Add, edit, revoke and import"),
    ("delete", "Erase for good"),
    ("admin", "All of those, and keys, settings, export and logs"),
]
_DAYS = [
    ("", "Never"),
    *((n, f"In {n} days") for n in (7, 30, 90)),
    (365, "In a year"),
    ("date", "On a date"),
]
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


class RateForm(NameForm):
    requests_per_minute = number_field("Requests a minute", "Server default")


class KeyChangeForm(RateForm, EditForm):
    pass


class OrganizationKeyChangeForm(NameForm, EditForm):
    pass


class OrganizationKeyForm(NameForm):
    expires_at = forms.ChoiceField(label="Expires", choices=_DAYS, required=False)
    last_day = forms.DateField(
        required=False,
        help_text="It works until that day ends, in UTC.",
        widget=forms.DateInput({"type": "date"}),
    )

    def clean(self) -> None:
        chosen, day = self.cleaned_data.pop("expires_at", ""), self.cleaned_data.pop("last_day", "")
        if chosen.isdecimal():
            self.cleaned_data["expires_at"] = timezone.now() + timedelta(days=int(chosen))
        elif chosen and day and day >= timezone.now().date():
            self.cleaned_data["expires_at"] = datetime.combine(day, time(23, 59, 59), UTC)
        elif chosen and "last_day" not in self.errors:
            self.add_error("last_day", "Choose today or a later day.")


class KeyForm(OrganizationKeyForm, RateForm):
    LIMITS = ("user_id", "scopes")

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
