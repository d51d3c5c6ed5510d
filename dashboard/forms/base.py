"""Forms collect what was typed. Services judge it, and their errors are put beside the fields."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from dashboard.formatting import as_json, words
from memory.engine.errors import InvalidInput, ModelUnavailable
from memory.services.limits import LimitReached

_BATCH_PREFIX = re.compile(r"^records\[\d+\]\.")


class ServiceForm(forms.Form):
    """Its fields have the names that the service's `data` has."""

    def given(self) -> dict[str, Any]:
        """What was filled in. The rest is left to the service's defaults."""
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if value is not False and value not in (None, "", [], {})
        }

    @contextmanager
    def catching(self) -> Iterator[None]:
        """If the service refuses, leave the block and add its reason to the form."""
        try:
            yield
        except (InvalidInput, ModelUnavailable) as error:
            self._add_engine_error(_BATCH_PREFIX.sub("", error.field or ""), error.message)
        except LimitReached as error:
            self.add_error(None, error.message)
        except ValidationError as error:
            by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            for name, messages in by_field.items():
                self.add_error(name if name in self.fields else None, ValidationError(messages))

    def _add_engine_error(self, path: str, message: str) -> None:
        """The engine's messages continue from a subject: `filters.kind` "must be one of…"."""
        name = re.split(r"[.\[]", path)[0]
        subject = "This" if path == name and name in self.fields else path
        sentence = f"{subject} {message}".strip()
        ended = sentence if sentence.endswith((".", "?")) else f"{sentence}."
        self.add_error(name if name in self.fields else None, ended)


class ReasonForm(ServiceForm):
    """What the `confirm` component asks before something is destroyed."""

    reason = forms.CharField(max_length=500, widget=forms.TextInput({"autofocus": True}))


class VerbatimField(forms.CharField):
    """Keeps its spaces. Browsers send every line break as CRLF, whatever was typed."""

    def __init__(self, **options: Any) -> None:
        box = forms.Textarea({"rows": 5, "class": "quote", "autofocus": True})
        super().__init__(strip=False, widget=box, **options)

    def to_python(self, value: Any) -> str:
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class ListField(forms.Field):
    """Names with commas between them."""

    def __init__(self, placeholder: str = "", **options: Any) -> None:
        super().__init__(required=False, widget=_box(placeholder), **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return [name.strip() for name in (value or "").split(",") if name.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


class JsonField(forms.Field):
    """A JSON object. Left blank, it is an empty one."""

    def __init__(self, placeholder: str, **options: Any) -> None:
        look = {"rows": 3, "class": "mono", "spellcheck": "false", "placeholder": placeholder}
        super().__init__(required=False, widget=forms.Textarea(look), **options)

    def prepare_value(self, value: Any) -> Any:
        return (value and as_json(value)) or "" if isinstance(value, dict) else value

    def to_python(self, value: Any) -> dict[str, Any]:
        try:
            parsed = json.loads((value or "").strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise ValidationError(f"This is not valid JSON. {error}.") from None
        if not isinstance(parsed, dict):
            raise ValidationError("This must be a JSON object, in { and }.")
        return parsed


def text_field(
    label: str, placeholder: str = "", *, type: str = "text", **options: Any
) -> forms.CharField:
    """An optional line. The engine reads dates, so those are passed on as typed too."""
    return forms.CharField(label=label, required=False, widget=_box(placeholder, type), **options)


def number_field(label: str, placeholder: object) -> forms.IntegerField:
    box = forms.NumberInput({"placeholder": placeholder})
    return forms.IntegerField(label=label, required=False, widget=box)


def choice_field(label: str, values: Iterable[str], blank: str | None = None) -> forms.ChoiceField:
    choices = [(value, words(value)) for value in values]
    first = [("", blank)] if blank else []
    return forms.ChoiceField(label=label, required=False, choices=first + choices)


def _box(placeholder: str, type: str = "text") -> forms.TextInput:
    return forms.TextInput(
        {"type": type, "placeholder": placeholder or False, "autocomplete": "off"}
    )
