"""Seeded properties: no file fails in an unplanned way, and no way of saving one changes it."""

import csv
import io
import json
from itertools import count
from unittest import mock

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memory.importers import json_entries
from memory.importers.times import Times
from tests.importers.histories import FILES, run, texts, zipped

seeded = settings(max_examples=15, suppress_health_check=list(HealthCheck))
WORDS = "mapping message parent content parts text role type uuid id messages memory data".split()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=6,
)
USERS = (f"user-{number}" for number in count())


def assert_accounted_for(memory, content):
    found = run(memory, content, user_id=next(USERS), dates="day-first")
    assert "server's log" not in (found.error or "")
    if found.status != "failed":
        total = found.stored + found.updated + found.duplicate + found.skipped
        assert (found.status, total) == ("complete", found.preview.items)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize("name", [name for name in FILES if "Table" not in name])
@seeded
@given(data=st.data())
def test_any_value_anywhere_is_stored_or_skipped(memory, name, data):
    items = [entry.value for entry in json_entries.entries(io.StringIO(FILES[name]))]
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = data.draw(st.sampled_from(list(slots(items))))
        holder[key] = json.loads(json.dumps(data.draw(VALUES)))
    assert_accounted_for(memory, "\n".join(map(json.dumps, items)))


@settings(seeded, max_examples=80)
@given(st.sampled_from(list(FILES.values())), st.booleans(), st.data())
def test_damaged_bytes_are_skipped_or_refused(memory, clean, is_zipped, data):
    content = bytearray(zipped({"a.json": clean}) if is_zipped else clean.encode())
    for _ in range(data.draw(st.integers(1, 3))):
        at, length = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 4))
        content[at : at + length] = data.draw(st.binary(min_size=length * is_zipped, max_size=4))
    assert_accounted_for(memory, bytes(content))


@settings(seeded, max_examples=100)
@given(st.lists(VALUES, max_size=4), st.integers(1, 30), st.sampled_from([None, 1]))
@example([12345.5], 7, None)
def test_a_list_reads_as_json_reads_it_wherever_its_pieces_end(values, size, indent):
    written = json.dumps(values, indent=indent)
    with mock.patch.object(json_entries, "CHUNK_BYTES", size):
        found = [entry.value for entry in json_entries.entries(io.StringIO(written))]
    assert found == json.loads(written, parse_constant=lambda name: None)


@seeded
@given(
    st.lists(st.text(" \n\t\",;|'\\aé語").map("a{}z".format), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_gives_back_its_texts(memory, said, delimiter, encoding, quoting):
    writer = csv.writer(table := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([("Text", "Role"), *((text, "user") for text in said)])
    run(memory, table.getvalue().encode(encoding), user_id=(user := next(USERS)))
    assert texts(memory, user_id=user) == said


@settings(seeded, max_examples=100)
@given(st.text("0123456789-+:./ TZe,MarchpmGMT") | VALUES)
def test_any_time_is_read_or_refused(written):
    moment = Times().read_if_any(written)
    assert moment is None or 1899 <= moment.year <= 2200
