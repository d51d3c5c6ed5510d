"""A recall's options, as a page shows them."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from quoth.types.common.validation import to_json

from .formatting import counted, moment

_LABELS = {
    "exclude": "excluded",
    "now": "asked at",
    "min_score": "least score",
    "include_shared": "shared records",
    **{f"{owner}_id": owner for owner in ("session", "agent")},
}
_EXCLUDED = {"citations": "excerpt", "record_ids": "record", "session_ids": "session"}


def described(question: Mapping[str, Any], *, but: tuple[str, ...]) -> dict[str, str]:
    shown = {
        _LABELS.get(name, name): _value(name, value)
        for name, value in question.items()
        if name not in but and value is not None
    }
    return {label: value for label, value in shown.items() if value}


def _value(name: str, value: Any) -> str:
    if name == "exclude":  # A hook's can run to thousands.
        return ", ".join(counted(len(value[k]), n) for k, n in _EXCLUDED.items() if value.get(k))
    if name in ("now", "as_of") and "T" in value:
        with suppress(ValueError):
            if (time := datetime.fromisoformat(value)).tzinfo:
                return moment(time)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return to_json(value) if value else ""
    return ", ".join(value) if isinstance(value, list) else str(value)
