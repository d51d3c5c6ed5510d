from django import forms

from .base import ServiceForm


class ProjectForm(ServiceForm):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    environment = forms.CharField(
        initial="production", help_text="A label, such as production or staging."
    )


class NewProjectForm(ProjectForm):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))


class OrganizationNameForm(ServiceForm):
    name = forms.CharField(label="Organization name")


class NewOrganizationForm(ServiceForm):
    organization = forms.CharField(label="Name", widget=forms.TextInput({"autofocus": True}))
    project = forms.CharField(label="First project", initial="My assistant")
