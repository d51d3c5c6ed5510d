"""Forms collect what was typed. Services judge it, and their errors are put beside the fields."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.core.serializers.json import DjangoJSONEncoder

from dashboard.formatting import as_json, words
from dashboard.refusals import path_of, sentence
from memory.services.usage.rate_limits import LimitReached
from quoth.types.errors import Conflict, InvalidInput, ModelUnavailable, QuothError

_REFUSALS = (InvalidInput, Conflict, ModelUnavailable, LimitReached)


class ServiceForm(forms.Form):
    """Its fields have the names that the service's `data` has."""

    LIMITS: tuple[str, ...] = ()
    """Left empty, these fields reach further. So a slip in one must not count as empty."""

    def full_clean(self) -> None:
        """No field, hidden or typed in, is compared or stored with a browser's line breaks."""
        super().full_clean()
        for name, value in self.cleaned_data.items() if self.is_bound else ():
            if isinstance(value, str):
                self.cleaned_data[name] = _as_typed(value)
        for name in self.LIMITS if self.is_bound else ():
            if self[name].data and not self.cleaned_data.get(name, True):
                self.add_error(name, "This names nothing. Fill it in, or clear it.")

    def given(self) -> dict[str, Any]:
        """What was filled in. The rest is left to the service's defaults."""
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if value is not False and value not in (None, "", [], {})
        }

    @contextmanager
    def catching(self, *also: type[QuothError]) -> Iterator[None]:
        """If the service refuses, leave the block and add its reason to the form."""
        refusals: tuple[type[QuothError], ...] = (*_REFUSALS, *also)
        try:
            yield
        except refusals as error:
            self._add_refusal(error)
        except ValidationError as error:
            by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            for name, messages in by_field.items():
                self.add_error(name if name in self.fields else None, ValidationError(messages))

    def _add_refusal(self, error: QuothError) -> None:
        labels = {field.name: str(field.label) for field in self.visible_fields()}
        name = next((name for name in path_of(error)[:1] if name in labels), None)
        self.add_error(name, sentence(error, labels, beside=name is not None))


class EditForm(ServiceForm):
    """Changes something that exists. Its `initial` is what is stored now.

    `{% stamp form %}` carries the values that it was opened with, so that `changes` has only what
    this user changed, and leaves alone whatever a colleague has changed meanwhile.
    """

    UNSTORED: tuple[str, ...] = ()
    """Fields that are about the change, such as its reason."""

    def changes(self) -> dict[str, Any]:
        valid = (name for name in self._opened if name not in self.errors)
        return {name: self.cleaned_data[name] for name in valid if self._is_changed(name)}

    def merged(self, name: str) -> list[str]:
        """A list as it is stored now, with this user's additions and removals."""
        before, typed = self._before(name), self.cleaned_data[name]
        kept = [item for item in self[name].initial or () if item in typed or item not in before]
        return kept + [item for item in typed if item not in before and item not in kept]

    def stamp(self) -> str:
        return json.dumps(self._opened, cls=DjangoJSONEncoder)

    @cached_property
    def _opened(self) -> dict[str, Any]:
        """A field that has appeared since was not seen, and so cannot have been changed."""
        stored = [field for field in self if field.name not in self.UNSTORED]
        if "opened_with" not in self.data:
            return {field.name: field.field.prepare_value(field.initial) for field in stored}
        try:
            sent = dict(json.loads(self.data["opened_with"]))
        except (TypeError, ValueError, RecursionError):
            raise BadRequest from None
        return {field.name: sent[field.name] for field in stored if field.name in sent}

    def _before(self, name: str) -> Any:
        try:
            return self.fields[name].to_python(self._opened.get(name))
        except (ValidationError, AttributeError):
            raise BadRequest from None

    def _is_changed(self, name: str) -> bool:
        field = self[name]
        if field.field.widget.value_omitted_from_data(self.data, self.files, field.html_name):
            return False
        return field.field.has_changed(self._before(name), field.data)


class FilterForm(ServiceForm):
    FOLDED: tuple[str, ...] = ()
    """The fields that are out of sight until a button is pressed."""

    def shown(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.FOLDED]

    def folded(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FOLDED]


class ReasonForm(ServiceForm):
    """What the `confirm` component asks before something is destroyed."""

    reason = forms.CharField(max_length=500, widget=forms.TextInput({"autofocus": True}))

    def confirms(self, count: int) -> bool:
        """It is valid, and the number that its dialog showed is still the number."""
        if self.is_valid() and self.data.get("counted", str(count)) != str(count):
            self.add_error(None, "This changed since it was opened. Check the new count.")
        return self.is_valid()


class VerbatimField(forms.CharField):
    """Keeps its spaces."""

    def __init__(self, **options: Any) -> None:
        box = forms.Textarea({"rows": 5, "class": "quote", "autofocus": True})
        super().__init__(strip=False, widget=box, **options)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _as_typed(initial or "") != _as_typed(data or "")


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
    """A JSON object. Left blank, it is an empty one.

    Django's own field takes any JSON value, and crashes on one that is nested too deeply.
    """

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


def id_field(label: str, placeholder: str = "") -> forms.CharField:
    """An id to look up. Its spaces are kept, since `ana ` is another user than `ana`."""
    return text_field(label, placeholder, strip=False)


def number_field(label: str, placeholder: object) -> forms.IntegerField:
    box = forms.NumberInput({"placeholder": placeholder})
    return forms.IntegerField(label=label, required=False, widget=box)


def choice_field(label: str, values: Iterable[str], blank: str | None = None) -> forms.ChoiceField:
    choices = [(value, words(value)) for value in values]
    first = [("", blank)] if blank else []
    return forms.ChoiceField(label=label, required=False, choices=first + choices)


def _as_typed(text: str) -> str:
    """Browsers send every line break as CRLF, whatever was typed or put in a hidden field."""
    return re.sub(r"\r\n?", "\n", text)


def _box(placeholder: str, type: str = "text") -> forms.TextInput:
    return forms.TextInput(
        {"type": type, "placeholder": placeholder or False, "autocomplete": "off"}
    )
