"""One rule for the names and ids that people type."""

from django.core.exceptions import ValidationError


def checked(field: str, value: str, most: int = 100) -> str:
    """Only length and legibility are checked. The value itself is never altered."""
    if not value.strip():
        problem = "must not be empty"
    elif len(value) > most:
        problem = f"must be at most {most} characters"
    elif any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in value):
        problem = "must not hold line breaks or control characters"
    else:
        return value
    raise ValidationError({field: f"The {field.replace('_', ' ')} {problem}."})
