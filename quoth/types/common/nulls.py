"""Apart from validation, so that commands can use it without loading pydantic."""

from collections.abc import Mapping
from typing import Any


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    """For Quoth's own calls, where a None is known to mean "not given"."""
    return {name: value for name, value in fields.items() if value is not None}
