from collections.abc import Iterable
from typing import Any

from django import forms

from accounts import mail
from accounts.models import Member, Project
from dashboard.forms.base import ServiceForm

ROLES = [
    ("viewer", "Reads memory, runs recalls and sees usage"),
    ("editor", "Also adds, edits, revokes and imports"),
    ("admin", "Also erases, exports, and manages keys, settings and members"),
]
OWNER = ("owner", "Every project, quotas and the whole organization")
_ACCESS = [("", "No access"), *((role, role.capitalize()) for role, _ in ROLES)]


class RoleForm(ServiceForm):
    role = forms.ChoiceField(choices=ROLES, initial="viewer", widget=forms.RadioSelect)


class InvitationForm(RoleForm):
    email = forms.EmailField(widget=forms.EmailInput({"autofocus": True, "autocomplete": "off"}))
    send_email = forms.BooleanField(label="Email the link to them", required=False, initial=True)

    def __init__(self, data: Any, *, by_owner: bool, **options: Any) -> None:
        super().__init__(data, **options)
        if by_owner:
            self.fields["role"].choices = [*ROLES, OWNER]  # type: ignore[attr-defined]
        if not mail.is_set_up():
            del self.fields["send_email"]


class AccessForm(ServiceForm):
    """One person's place in the organization, and a field for each project."""

    owner = forms.BooleanField(
        label="Owner of the organization",
        required=False,
        help_text=OWNER[1],
        widget=forms.CheckboxInput({"autofocus": True}),
    )

    def __init__(self, data: Any, member: Member, projects: Iterable[Project]) -> None:
        super().__init__(data, auto_id="access_%s", initial={"owner": member.is_owner})
        held = dict(member.grants.values_list("project", "role"))
        for project in projects:
            self.fields[f"in_{project.slug}"] = forms.ChoiceField(
                label=f"{project.name} ({project.environment})",
                choices=_ACCESS,
                required=False,
                initial=held.get(project.id, ""),
            )

    def project_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "owner"]

    def roles(self) -> dict[str, str]:
        """By slug. A project that was made after the form was shown is left as it is."""
        sent = (field.name for field in self.project_fields() if field.name in self.data)
        return {name.removeprefix("in_"): self.cleaned_data[name] for name in sent}
