from django import forms

from dashboard.forms.base import ServiceForm
from dashboard.forms.timezones import timezone_field


class ProjectForm(ServiceForm):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    environment = forms.CharField(
        initial="production", help_text="A label, such as production or staging."
    )
    timezone = timezone_field(
        help_text="It says which day “tomorrow” is, for users who have no zone of their own."
    )


class NewProjectForm(ProjectForm):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))
    timezone = timezone_field(from_browser=True)


class OrganizationNameForm(ServiceForm):
    name = forms.CharField(label="Organization name")


class NewOrganizationForm(ServiceForm):
    organization = forms.CharField(label="Name", widget=forms.TextInput({"autofocus": True}))
    project = forms.CharField(label="First project", initial="My assistant")
    timezone = timezone_field(from_browser=True)
