from typing import Any

from django import forms

from dashboard.forms.base import EditForm, ReasonForm, ServiceForm
from dashboard.forms.timezones import timezone_field


class ProjectForm(ServiceForm):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    environment = forms.CharField(
        initial="production", help_text="A label, such as production or staging."
    )
    timezone = timezone_field(
        help_text="It says which day “tomorrow” is, for users who have no zone of their own."
    )


class ProjectChangeForm(ProjectForm, EditForm):
    pass


class NewProjectForm(ProjectForm):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))
    timezone = timezone_field(from_browser=True)


class OrganizationNameForm(EditForm):
    name = forms.CharField(label="Organization name")


class NewOrganizationForm(ServiceForm):
    organization = forms.CharField(label="Name", widget=forms.TextInput({"autofocus": True}))
    project = forms.CharField(label="First project", initial="My assistant")
    timezone = timezone_field(from_browser=True)


class DeletionForm(ReasonForm):
    """Typing the name shows that they know which one this is."""

    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))

    field_order = ["name", "reason"]

    def __init__(self, data: Any, name: str) -> None:
        super().__init__(data, auto_id="delete_%s")
        self._name = name
        self.fields["name"].label = f"Type “{name}” to confirm"

    def clean_name(self) -> None:
        if self.cleaned_data["name"].split() != self._name.split():
            raise forms.ValidationError(f"That is not its name, which is {self._name}.")
