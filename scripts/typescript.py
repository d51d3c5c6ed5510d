"""Write the TypeScript client's types from OpenAPI: python -m scripts.typescript [--check]

It writes the routes that the client names and the types that they reach. It needs no Node, so
whoever changes the API can run it.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import django

from .generated import write_or_check

Schema = dict[str, Any]

SOURCE = Path(__file__).parents[1] / "clients" / "typescript" / "src"
TARGET = SOURCE / "schema.ts"
HEADING = "// The API's routes and types, from its OpenAPI schema. `make format` writes this file."
RENAMED = {"Record": "MemoryRecord"}  # TypeScript has a `Record` of its own.
SCALARS = {"integer": "number", None: "unknown"}


def openapi() -> Schema:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "quoth.settings")
    django.setup()
    from drf_spectacular.generators import SchemaGenerator

    schema: Schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return schema


def spelled(schema: Schema, *, given: bool) -> str:
    """What is `given` by a caller may be a `Date` or a read-only list."""
    if "$ref" in schema:
        name: str = schema["$ref"].rpartition("/")[2]
        return RENAMED.get(name, name)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(spelled(one, given=given) for one in choices))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    kind = schema.get("type")
    if kind == "array":
        item = spelled(schema.get("items", {}), given=given)
        return f"{'readonly ' * given}{f'({item})' if ' ' in item else item}[]"
    if kind == "object":
        values = schema.get("additionalProperties")
        value = spelled(values if isinstance(values, dict) else {}, given=given)
        return f"{{ [key: string]: {value} }}"
    if given and schema.get("format") == "date-time":
        return "string | Date"
    return SCALARS.get(kind, str(kind))


def comment(schema: Schema, indent: str = "") -> list[str]:
    text = " ".join(schema.get("description", "").split()).replace("*/", "*\\/")
    return [f"{indent}/** {text} */"] if text else []


def fields(schema: Schema, *, given: bool, indent: str = "  ") -> Iterator[str]:
    """A reply has every field, even those with a default."""
    for name, field in schema["properties"].items():
        mark = "?" if given and name not in schema.get("required", ()) else ""
        yield from comment(field, indent)
        yield f"{indent}{name}{mark}: {spelled(field, given=given)};"


def interface(name: str, schema: Schema, *, given: bool) -> str:
    heading = f"export interface {RENAMED.get(name, name)} {{"
    return "\n".join([*comment(schema), heading, *fields(schema, given=given), "}"])


def input_of(operation: Schema) -> Schema:
    """The body, or else the parameters of the URL as one object."""
    if body := operation.get("requestBody"):
        return {"$ref": body["content"]["application/json"]["schema"]["$ref"]}
    query = [one for one in operation.get("parameters", []) if one["in"] == "query"]
    return {
        "properties": {
            one["name"]: one["schema"] | {"description": one.get("description", "")}
            for one in query
        },
        "required": [one["name"] for one in query if one.get("required")],
    }


def reply_of(operation: Schema) -> Schema:
    done = operation["responses"][min(operation["responses"])]
    reply: Schema = done["content"]["application/json"]["schema"]
    return reply


def route(name: str, operation: Schema) -> Iterator[str]:
    yield f'  "{name}": {{'
    taken = input_of(operation)
    if taken.get("properties"):
        yield from ("    input: {", *fields(taken, given=True, indent=" " * 6), "    };")
    else:
        yield f"    input: {spelled(taken, given=True) if '$ref' in taken else 'object'};"
    yield from (f"    reply: {spelled(reply_of(operation), given=False)};", "  };")


def reached(start: Any, components: Schema) -> set[str]:
    found: set[str] = set()
    while new := set(re.findall(r"#/components/schemas/(\w+)", json.dumps(start))) - found:
        found |= new
        start = [components[name] for name in new]
    return found


def written(api: Schema) -> str:
    """The client names a route as "GET /records", and a type that no route takes as `api.NAME`."""
    client, components = (SOURCE / "client.ts").read_text(), api["components"]["schemas"]
    operations = {
        f"{method} {path}": api["paths"][f"/api/v1{path}"][method.lower()]
        for method, path in sorted(set(re.findall(r'"([A-Z]+) (/\S+)"', client)))
    }
    replies = reached([reply_of(one) for one in operations.values()], components)
    inputs = reached([input_of(one) for one in operations.values()], components)
    named = set(re.findall(r"\bapi\.([A-Z]\w+)", client)) & components.keys() - replies
    inputs |= reached([f"#/components/schemas/{name}" for name in named], components)
    routes = (line for operation in operations.items() for line in route(*operation))
    parts = [
        f'{HEADING}\n\nexport const VERSION = "{api["info"]["version"]}";',
        "\n".join(["export interface Routes {", *routes, "}"]),
        *(interface(one, components[one], given=one in inputs) for one in sorted(inputs | replies)),
    ]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    write_or_check(TARGET, written(openapi()), "the API")


if __name__ == "__main__":
    main()
