"""Write `quoth/types/keywords.py` from the input types: python -m scripts.keywords [--check]

A type checker can check keyword arguments only against a TypedDict, and what a caller may pass is
looser than what a checked input holds: a string for a time, a dictionary for an object.
"""

import re
import subprocess
import sys
from datetime import datetime
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from quoth.types.common.paging import OPAQUE
from quoth.types.common.validation import Input, NeverNull

from .generated import write_or_check

PACKAGE = Path(__file__).parents[1] / "quoth"
TARGET = PACKAGE / "types" / "keywords.py"
POSITIONAL = {
    "Handover": {"text"},
    "NewRecord": {"text"},
    "Question": {"query"},
    "AskRequest": {"query"},
    "SessionWindow": {"messages"},
}
"""Fields that a method takes as parameters of their own."""

HEADING = '''"""Methods' keyword arguments, for type checkers. `make format` writes this file."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Required, TypedDict

Object = Any
"""A dictionary, or the input or result that has its fields."""
'''


def spelled(kind: Any) -> list[str]:
    """The choices of a union, each as a caller may give it."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return ["str"] if OPAQUE in inner else spelled(inner[0])
    if origin in (Union, UnionType):
        return list(dict.fromkeys(choice for one in inner for choice in spelled(one)))
    if origin is Literal:
        return [f"Literal[{', '.join(map(repr, inner))}]"]
    if origin in (list, dict):
        arguments = ", ".join(" | ".join(spelled(one)) for one in inner)
        return [f"{'Sequence' if origin is list else 'Mapping'}[{arguments}]"]
    if kind.__module__.startswith("quoth."):
        return ["Object"]
    return {datetime: ["date", "str"], NoneType: ["None"]}.get(kind, [kind.__name__])


def line_of(name: str, field: FieldInfo) -> str:
    choices = spelled(field.annotation)
    if any(isinstance(rule, NeverNull) for rule in field.metadata):
        choices = [choice for choice in choices if choice != "None"]
    kind = " | ".join(choices)
    return f"    {name}: Required[{kind}]" if field.is_required() else f"    {name}: {kind}"


def lines_of(model: type[Input]) -> list[str]:
    apart = POSITIONAL.get(model.__name__, set())
    return [line_of(*field) for field in model.model_fields.items() if field[0] not in apart]


def classes(models: list[type[Input]]) -> list[str]:
    """Each inherits from its model's nearest base that is written too."""
    written = []
    for model in sorted(models, key=lambda model: (len(model.__mro__), model.__name__)):
        lines = lines_of(model)
        bases = (one for one in model.__mro__[1:] if one in models)
        base = next((one for one in bases if set(lines_of(one)) <= set(lines)), None)
        own = [line for line in lines if not base or line not in lines_of(base)] or ["    pass"]
        heading = f"class {model.__name__}({base.__name__ if base else 'TypedDict'}, total=False):"
        written.append("\n".join([heading, *own]))
    return written


def wanted() -> list[type[Input]]:
    """The inputs that the source names as `keywords.NAME`."""
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    paths = (path for path in TARGET.parent.glob("[a-z]*.py") if path != TARGET)
    modules = [import_module(f"quoth.types.{path.stem}") for path in paths]
    known = {name: value for module in modules for name, value in vars(module).items()}
    return [known[name] for name in set(re.findall(r"\bkeywords\.([A-Z]\w+)", source))]


def main() -> None:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(TARGET)]
    text = "\n".join([HEADING, *classes(wanted())])
    text = subprocess.check_output(command, input=text, text=True)
    write_or_check(TARGET, text, "the input types")


if __name__ == "__main__":
    main()
