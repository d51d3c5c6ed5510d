import pytest

from quoth.client.connection import Connection
from tests.engine.sources.test_trims import NOTES


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "MEMORY.md").write_text(NOTES)
    file.chmod(0o640)
    return file


@pytest.fixture
def trim(quoth, file, user):
    return lambda *more, **how: quoth(
        "trim", str(file), "--budget=17", "--unit=lines", "--user-id", user, *more, **how
    )


def test_it_only_reports_unless_told_to_apply(quoth, trim, file, user):
    assert "has 18 lines: 1 over its budget of 17" in trim()
    trim("--check", status=3)
    assert list(file.parent.glob("*MEMORY*")) == [file]
    assert file.read_text() == NOTES
    assert quoth("recall", "SQLite", "--user-id", user, "--json")["reason"] == "no_records"


def test_applying_stores_the_text_and_keeps_a_backup(quoth, trim, file, user):
    file.with_name("MEMORY.md.bak").write_text("Earlier")
    done = trim("--apply", "--json")
    assert done["backup"].endswith("MEMORY.md.bak1")
    assert file.with_name("MEMORY.md.bak1").read_text() == NOTES
    assert file.with_name("MEMORY.md.bak").read_text() == "Earlier"
    assert "SQLite" not in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o640
    assert "Chose SQLite" in quoth("recall", "SQLite", "--user-id", user)
    assert "within its budget" in trim("--apply", "--check")


@pytest.mark.parametrize("fault", ["comes back changed", "is edited meanwhile"])
def test_the_file_is_left_alone_if_its_text(trim, file, monkeypatch, fault):
    send, expected = Connection.send, NOTES + "- New.\n" * (fault == "is edited meanwhile")

    def faulty(self, call):
        reply = send(self, call)
        if call.method == "GET":
            file.write_text(expected)
            reply["text"] += "!" * (fault == "comes back changed")
        return reply

    monkeypatch.setattr(Connection, "send", faulty)
    trim("--apply", status=1)
    assert file.read_text() == expected
    assert list(file.parent.glob("*MEMORY*")) == [file]


def test_a_missing_file_is_named(trim, file):
    file.unlink()
    assert "MEMORY.md: It cannot be read: No such file" in trim(status=1)
