from typing import Any
from urllib.parse import quote, unquote

from django import forms

from dashboard.formatting import words
from dashboard.forms.base import EditForm, text_field
from quoth.types.imports import MOST_SPEAKERS, Import, Preview

USES = {
    "text": ("Text", "As the headings say"),
    "speaker": ("Speaker", "None"),
    "occurred_at": ("Time", "None"),
    "role": ("Role", "None"),
    "session_id": ("Conversation", "None"),
    "user_id": ("User id", "None"),
}
SIDES = [
    ("user", "The user"),
    ("assistant", "The assistant"),
    ("other", "Other"),
    ("tool", "A tool"),
    ("system", "The system"),
]
COMPILING = [
    ("later", "Store it only. You can backfill it from Settings."),
    ("now", "Send it to the compiler as it is stored."),
]


class StartForm(EditForm):
    """The choices that an import's preview was made with."""

    LIMITS = ("user_id", "scope")

    user_id = text_field("End user")
    scope = text_field("Scope", "default")
    timezone = text_field(
        "Time zone", "The user's or the project's", help_text="Of times that have no offset."
    )

    def __init__(self, found: Import, data: Any = None) -> None:
        self._earlier = found.choices.model_dump(exclude_none=True)
        super().__init__(data, initial=self._earlier, auto_id="import_%s")
        assert found.preview
        otherwise = "the users that the file names" if found.preview.users else "the unnamed user"
        self.fields["user_id"].help_text = f"Left empty, it all goes to {otherwise}."
        self._ask_about(found.preview)

    @property
    def has_details(self) -> bool:
        return bool(self["scope"].value() or self["timezone"].value())

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column_")]

    def speaker_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("speaker_")]

    def choices(self) -> dict[str, Any]:
        """The earlier ones, with what was changed here."""
        chosen: dict[str, Any] = {"columns": {}, "roles": {}} | self._earlier
        changes = self.changes()
        if any(name.startswith("speaker_") for name in changes):  # The others stay as shown.
            changes |= {each.name: self.cleaned_data[each.name] for each in self.speaker_fields()}
        if unlisted := changes.pop("unlisted", None):
            changes[f"speaker_{quote(unlisted)}"] = "user"
        for name, value in changes.items():
            kind, _, which = name.partition("_")
            if kind == "column":
                chosen["columns"] = chosen["columns"] | {which: value}
            elif kind == "speaker":
                chosen["roles"] = chosen["roles"] | ({unquote(which): value} if value else {})
            else:
                chosen[name] = value
        if "compiling" in self.fields:
            chosen.pop("compiling", None)
            chosen["compile"] = self.cleaned_data["compiling"] == "now"
        return {name: value for name, value in chosen.items() if value not in ("", {})}

    def needs_new_preview(self) -> bool:
        """The number on the button may no longer hold, or a choice has been taken back."""
        chosen = self.choices()
        return (
            "preview" in self.data
            or bool(self.data.get("unlisted"))
            or (
                chosen.get("columns") != self._earlier.get("columns")
                or not self._earlier.keys() <= chosen.keys()
            )
        )

    def _ask_about(self, preview: Preview) -> None:
        if asked := preview.date_question:
            self.fields["dates"] = forms.ChoiceField(
                label=f"Which date is {asked.written} ({asked.place})?",
                choices=[("day-first", asked.day_first), ("month-first", asked.month_first)],
                required="preview" not in self.data,
                widget=forms.RadioSelect,
                error_messages={"required": "Choose one. Nothing in the file settles it."},
            )
        if preview.compiling:
            self.fields["compiling"] = forms.ChoiceField(
                label="Compile it",
                choices=COMPILING,
                initial="now" if self._earlier.get("compile") else "later",
                widget=forms.RadioSelect,
                error_messages={"required": "The project is in Intelligence mode now. Choose one."},
            )
        if table := preview.table:
            columns = [(column, words(column)) for column in table.columns]
            for use, (label, blank) in USES.items():
                self.fields[f"column_{use}"] = forms.ChoiceField(
                    label=label,
                    choices=[("", blank), *columns],
                    initial=table.used.get(use, ""),
                    required=False,
                )
        for speaker, role in preview.roles.items():
            self.fields[f"speaker_{quote(speaker)}"] = forms.ChoiceField(
                label=speaker, choices=SIDES, initial=role, required=False
            )
        if len(preview.roles) >= MOST_SPEAKERS:
            self.fields["unlisted"] = text_field(
                "The user, if not listed", "As the file names them"
            )
