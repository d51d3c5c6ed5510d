"""OpenAPI, from the same types that check input and carry results, so the two cannot drift."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel, TypeAdapter

from .errors import ErrorReply

F = TypeVar("F", bound=Callable[..., Any])
Mode = Literal["validation", "serialization"]

JSON = "application/json"
FILE = {"type": "string", "format": "binary"}

_REFERENCE = "#/components/schemas/{model}"
_BODY = "x-request-body"  # drf-spectacular would drop a DELETE's, so `add_bodies` places them all.
_components: dict[type, Mode] = {}


def describe(
    summary: str,
    *,
    reply: Any,
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
    example: dict[str, Any] | None = None,
    statuses: tuple[int, ...] = (200,),
    uploads: tuple[str, ...] = (),
    replies_as: str = JSON,
) -> Callable[[F], F]:
    """Document a view's method. One with no `query` takes no parameters in its URL.

    `uploads` names the media types of a body that is a file.
    """
    answer = reply if isinstance(reply, dict) else _refer(reply, "serialization")
    error = _refer(ErrorReply, "serialization")
    request: dict[str, Any] = {}
    if body:
        request = {JSON: _refer(body, "validation") | ({"examples": [example]} if example else {})}
    elif uploads:  # A file is known by its content, so it may also be sent as plain bytes.
        request = dict.fromkeys([*uploads, "application/octet-stream"], FILE)
    body_object = {
        "content": {media_type: {"schema": schema} for media_type, schema in request.items()},
        "required": not body or any(field.is_required() for field in body.model_fields.values()),
    }

    def decorate(method: F) -> F:
        method.takes_query = query is not None  # type: ignore[attr-defined]
        method.takes_body = bool(request)  # type: ignore[attr-defined]
        return extend_schema(
            operation_id=summary.lower().replace("'", "").replace(",", "").replace(" ", "_"),
            summary=summary,
            request=None,
            extensions={_BODY: body_object} if request else None,
            parameters=_parameters(query) if query else [],
            responses={
                **{(s, replies_as): OpenApiResponse(answer, "Done.") for s in statuses},
                "4XX": OpenApiResponse(error, "The request was refused."),
                "5XX": OpenApiResponse(error, "The server could not carry it out."),
            },
        )(method)

    return decorate


def add_components(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    types: list[Any] = [(kind, mode, TypeAdapter(kind)) for kind, mode in _components.items()]
    _, found = TypeAdapter.json_schemas(types, ref_template=_REFERENCE)
    result["components"]["schemas"] = found["$defs"]
    return result


def add_bodies(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    for methods in result["paths"].values():
        for operation in methods.values():
            if _BODY in operation:
                operation["requestBody"] = operation.pop(_BODY)
    return result


def _refer(kind: type, mode: Mode) -> dict[str, Any]:
    _components[kind] = mode
    return {"$ref": _REFERENCE.format(model=kind.__name__)}


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    schema = query.model_json_schema()
    parameters = []
    for name, field in schema["properties"].items():
        choices = [choice for choice in field.get("anyOf", [field]) if choice != {"type": "null"}]
        parameters.append(
            OpenApiParameter(
                name,
                choices[0] if len(choices) == 1 else {"anyOf": choices},
                required=name in schema.get("required", ()),
                description=field.get("description", ""),
            )
        )
    return parameters
