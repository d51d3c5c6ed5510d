"""A service's error as a sentence. The engine gives a field's path, and words that follow it."""

import re
from collections.abc import Mapping

from quoth.types.errors import QuothError

_BATCH = re.compile(r"^records\[\d+\]\.")
_STEP = re.compile(r"[^.\[\]]+")
_FIELD_NAME = re.compile(r"(?<![\w'\"“/=.-])[a-z]+(?:_[a-z]+)+(?![\w'\"”/=-])")


def path_of(error: QuothError) -> list[str]:
    """`tags[2]` as `["tags", "2"]`. A page sends one record at a time, so its place is dropped."""
    return _STEP.findall(_BATCH.sub("", error.field or ""))


def sentence(error: QuothError, labels: Mapping[str, str] = {}, beside: bool = False) -> str:
    """Fields are called by their `labels`. `beside` its own field, an error need not name it."""
    steps = [_name(step, labels) for step in path_of(error)]
    if beside:
        steps = steps[1:] or ["this"]
    message = _FIELD_NAME.sub(lambda name: _name(name[0], labels, name[0]), error.message)
    if not steps:
        return _ended(message)
    whole = f"{' of '.join(reversed(steps))} {message}"
    return _ended(whole[0].upper() + whole[1:])


def _name(step: str, labels: Mapping[str, str], otherwise: str = "") -> str:
    if step.isdecimal():
        return f"item {int(step) + 1}"
    if step in labels:
        return f"“{labels[step]}”"
    return otherwise or f"the {step.replace('_', ' ')}"


def _ended(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
