from django import forms

from dashboard.forms.base import ServiceForm
from dashboard.forms.timezones import timezone_field


class SetupForm(ServiceForm):
    email = forms.EmailField(
        widget=forms.EmailInput({"autocomplete": "username", "autofocus": True})
    )
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    organization = forms.CharField(initial="My team")
    project = forms.CharField(label="First project", initial="My assistant")
    timezone = timezone_field(from_browser=True)


class PasswordForm(ServiceForm):
    password = SetupForm.base_fields["password"]
