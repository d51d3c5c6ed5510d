"""JSON in and out, whatever the request's headers claim."""

import codecs
import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any, NoReturn

from pydantic_core import to_json
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from quoth.types import limits
from quoth.types.common.validation import printable
from quoth.types.errors import InvalidInput

_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]|[\w.+-]++', re.DOTALL)


def require_few_values(body: bytes) -> None:
    """Call it before parsing, which turns three bytes such as `{},` into seventy."""
    most = limits.JSON_VALUES
    if len(body) > most and next(islice(_VALUE.finditer(body), most, None), None):
        raise InvalidInput(f"The body may hold at most {most:,} JSON values. Send it in parts.")


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        require_few_values(body := stream.read())
        try:
            return _DECODER.decode(body.removeprefix(codecs.BOM_UTF8).decode())
        except InvalidInput:
            raise
        except RecursionError:
            raise InvalidInput("The body is nested too deeply.") from None
        except UnicodeDecodeError as error:
            raise InvalidInput(f"The body is not UTF-8: see byte {error.start}.") from None
        except ValueError as error:
            raise InvalidInput(f"The body is not valid JSON: {error}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers differ on which of two equal names wins, so neither does."""
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise InvalidInput("is given twice", field=printable(name))
        found[name] = value
    return found


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_not_json)


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None
    ) -> bytes:
        return to_json(data)


class FirstFormat(BaseContentNegotiation):
    """`curl -d` calls its JSON a form. A key is never sent unasked, so leniency is safe here."""

    def select_parser(self, request: Any, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Any, renderers: Iterable[BaseRenderer], format_suffix: Any = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
