import inspect
import re
import typing
from pathlib import Path

import quoth


def types_in(hint, found):
    for argument in typing.get_args(hint):
        types_in(argument, found)
    if typing.is_typeddict(hint):
        return found
    if inspect.isclass(hint) and hint.__module__.startswith("quoth.") and hint not in found:
        found.add(hint)
        for field in typing.get_type_hints(hint).values():
            types_in(field, found)
    return found


def public_methods():
    return {name: getattr(quoth.Memory, name) for name in dir(quoth.Memory) if name[0] != "_"}


def test_every_type_that_a_public_method_takes_or_returns_can_be_imported():
    found = set()
    for method in public_methods().values():
        for hint in typing.get_type_hints(method).values():
            types_in(hint, found)
    exported = {getattr(quoth, name) for name in quoth.__all__}
    assert quoth.Location in found  # Only a field of a field has it.
    assert found - exported == set()


def test_the_manual_lists_exactly_the_public_methods():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    rows = page.partition("| To | Methods |\n")[2].partition("\n\n")[0].splitlines()
    listed = {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[2])}
    assert listed == set(public_methods())


def test_the_package_offers_them_and_the_clients():
    assert {"Memory", "Recall", "Client", "AsyncClient", "ApiError"} < set(dir(quoth))


def test_every_method_has_typed_options():
    for name, method in public_methods().items():
        *_, last = inspect.signature(method).parameters.values()
        if last.kind == last.VAR_KEYWORD:
            assert typing.is_typeddict(*typing.get_args(last.annotation) or [None]), name
