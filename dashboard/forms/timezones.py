"""Choosing a time zone."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from quoth.types.common.zones import DEFAULT_ZONE

from .base import EditForm


@cache
def _zones() -> list[tuple[str, str]]:
    names = sorted(available_timezones() - {DEFAULT_ZONE, "Factory", "localtime"})
    return [(name, name.replace("_", " ")) for name in [DEFAULT_ZONE, *names]]


def timezone_field(*, from_browser: bool = False, **options: Any) -> forms.ChoiceField:
    """With `from_browser`, a form that has not been sent yet shows the browser's zone."""
    options.setdefault("choices", _zones)
    options.setdefault("help_text", "It says which day “tomorrow” is.")
    widget = forms.Select({"data-browser-zone": from_browser})
    return forms.ChoiceField(label="Time zone", required=False, widget=widget, **options)


class UserZoneForm(EditForm):
    UNSTORED = ("user_id",)

    user_id = forms.CharField(strip=False, widget=forms.HiddenInput)
    timezone = timezone_field(
        choices=lambda: [("", "Same as the project"), *_zones()],
        help_text="Records that are stored already keep their dates.",
    )
