from typing import Any

from django import forms

from dashboard.forms.base import ServiceForm, text_field
from quoth.types.imports import Import


class StartForm(ServiceForm):
    user_id = text_field("End user")
    scope = text_field("Scope", "default")
    timezone = text_field(
        "Time zone", "The user's or the project's", help_text="Of times that have no offset."
    )

    def __init__(self, found: Import, data: Any = None) -> None:
        super().__init__(data, initial=found.choices.model_dump(), auto_id="import_%s")
        assert found.preview
        otherwise = "the users that the file names" if found.preview.users else "the unnamed user"
        self.fields["user_id"].help_text = f"Left empty, it all goes to {otherwise}."
        if asked := found.preview.date_question:
            self.fields["dates"] = forms.ChoiceField(
                label=f"Which date is {asked.written} ({asked.place})?",
                choices=[("day-first", asked.day_first), ("month-first", asked.month_first)],
                widget=forms.RadioSelect,
                error_messages={"required": "Choose one. Nothing in the file settles it."},
            )

    @property
    def has_details(self) -> bool:
        return bool(self["scope"].value() or self["timezone"].value())
