from collections.abc import Collection
from typing import Any

from django import forms

from accounts import keys
from accounts.models import Project
from dashboard.forms.accounts.keys import PERMISSIONS
from dashboard.forms.base import ServiceForm, text_field


class ConsentForm(ServiceForm):
    LIMITS = ("user_id",)

    project = forms.ChoiceField()
    user_id = text_field(
        "End user",
        "Any user",
        help_text="With an id, the app reaches the memory of that user alone.",
    )
    permissions = forms.MultipleChoiceField(
        initial=keys.DEFAULT_PERMISSIONS,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )

    def __init__(
        self, data: Any, projects: list[Project], permissions: Collection[str], **options: Any
    ) -> None:
        super().__init__(data, **options)
        fields: dict[str, Any] = self.fields
        # By id, as another project may have taken a slug since the page was opened.
        fields["project"].choices = [(project.id, project.label) for project in projects]
        fields["permissions"].choices = [one for one in PERMISSIONS if one[0] in permissions]
