from collections.abc import Iterable
from typing import Any

from django import forms

from accounts import mail
from accounts.models import Member, Project
from dashboard.forms.base import EditForm, ServiceForm

ROLES = [
    ("viewer", "Reads memory, runs recalls and sees usage"),
    ("editor", "Also adds, edits, revokes and imports"),
    ("admin", "Also erases, exports, and manages keys, settings and members"),
]
OWNER = ("owner", "Every project, quotas and the whole organization")
_ACCESS = [("", "No access"), *((role, role.capitalize()) for role, _ in ROLES)]


class RoleForm(EditForm):
    role = forms.ChoiceField(choices=ROLES, initial="viewer", widget=forms.RadioSelect)


class InvitationForm(ServiceForm):
    role = RoleForm.base_fields["role"]
    email = forms.EmailField(widget=forms.EmailInput({"autofocus": True, "autocomplete": "off"}))
    send_email = forms.BooleanField(label="Email the link to them", required=False, initial=True)

    def __init__(self, data: Any, *, by_owner: bool, **options: Any) -> None:
        super().__init__(data, **options)
        if by_owner:
            self.fields["role"].choices = [*ROLES, OWNER]  # type: ignore[attr-defined]
        if not mail.is_set_up():
            del self.fields["send_email"]


class AccessForm(EditForm):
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
        # By id, as another project may have taken a slug by the time that the form is sent.
        self._projects = {f"in_{project.id}": project for project in projects}
        for name, project in self._projects.items():
            self.fields[name] = forms.ChoiceField(
                label=f"{project.label}, {project.environment}",
                choices=_ACCESS,
                required=False,
                initial=held.get(project.id, ""),
            )

    def project_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "owner"]

    def roles(self) -> dict[str, str]:
        """Those that were changed, by slug."""
        changes = self.changes()
        return {
            each.slug: changes[name] for name, each in self._projects.items() if name in changes
        }
