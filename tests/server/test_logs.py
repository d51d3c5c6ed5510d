import json
import logging

import pytest

from quoth.server.logs import Formatter
from quoth.types.errors import InvalidInput, StorageError

SECRET = "I live in " + "Zanzibar"


def written(name, message, *arguments, error=None, as_json=True, **options):
    info = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord(name, logging.ERROR, "place.py", 7, message, arguments, info)
    return Formatter(as_json=as_json, **options).format(record)


def raised(error, cause=None):
    with pytest.raises(type(error)) as caught:
        raise error from cause
    return caught.value


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(
    "error",
    [
        raised(KeyError(SECRET)),
        raised(InvalidInput("is unknown", field=SECRET)),
        raised(FileNotFoundError(2, "No such file", SECRET)),
        raised(StorageError("The file is damaged."), ValueError(SECRET)),
        raised(ExceptionGroup(SECRET, [ValueError(SECRET)])),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_is_located_and_not_quoted(error, as_json):
    line = written("quoth", "It failed: %s", error, error=error, as_json=as_json)
    assert "Zanzibar" not in line
    assert type(error).__name__ in line
    assert "in raised" in line


def test_a_fault_of_storage_keeps_its_message():
    line = written("quoth.jobs", "Project %s: %s", 7, StorageError("The file is damaged."))
    assert json.loads(line)["message"] == "Project 7: The file is damaged."


def test_a_librarys_message_is_withheld_unless_debugging():
    assert "place.py:7" in (line := written("mcp.server", f"Bad request: {SECRET}"))
    assert SECRET not in line
    assert SECRET in written("mcp.server", f"Bad request: {SECRET}", withhold=False)


def test_a_warning_keeps_its_kind_and_place():
    line = written("py.warnings", "%s", f"model.py:12: UserWarning: {SECRET}")
    assert json.loads(line)["message"] == "A UserWarning's message is withheld. See model.py:12."


def test_a_key_is_never_written():
    assert "abc123" not in written("quoth", "Refused %s", "qth_abc123", withhold=False)
