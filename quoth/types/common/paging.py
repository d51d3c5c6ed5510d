"""Every list takes `limit` and `cursor`, and gives `next`: a string that callers only pass back."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from pydantic import Field, WithJsonSchema

from .. import limits
from .validation import Input, Name

T = TypeVar("T")

OPAQUE = WithJsonSchema({"type": "string"})


class _Sized(Input):
    limit: Annotated[int, Field(ge=1, le=limits.RESULTS)] = 50


class Paging(_Sized):
    """For a list in which one number says where a page begins."""

    cursor: Annotated[int, Field(ge=1, lt=2**63), OPAQUE] | None = None
    """The `next` of the page before."""


class KeyPaging(_Sized):
    """For a list that packs several values into its cursor."""

    cursor: Name | None = None
    """The `next` of the page before."""


def cut(rows: list[T], limit: int, position: Callable[[T], int]) -> tuple[list[T], str | None]:
    """A page and its `next`, from rows that were read with a limit of one more."""
    return rows[:limit], str(position(rows[limit - 1])) if len(rows) > limit else None
