"""Editing agents' files: only Quoth's entries change."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.agents.configs import entries
from quoth.agents.configs.agents import Config, LeftAlone
from quoth.agents.configs.entries import Hooks, JsonServer, TomlServer
from quoth.agents.configs.json_text import JsonText

HOOKS, JSONC, TOML = Hooks("codex", ("Stop",)), JsonServer("servers", comments=True), TomlServer()
THEIRS = {"type": "command", "command": "echo quoth hook"}


def install(path, kind):
    change = Config(path, kind).to_install()
    change.back_up()
    change.apply()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (HOOKS, "{}"),
        (HOOKS, '{"big":1e400,"name":"\\u00e9"}'),
        (HOOKS, json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}}, indent="\t")),
        (JSONC, '// Mine\n{\n  "servers": {\n    "a": {"url": "http://a/*"} // A\n  }\n}\n'),
        (JSONC, '{\n  "servers": {\n    "a": {}, /* , */\n  },\n}'),
        (JSONC, '{\n  "servers": {\n    // None yet\n  }\n}'),
        (TOML, ""),
        (TOML, '# Mine\nmodel = "x"  # Why\nodd = nan\n\n[mcp_servers.a]\ncommand = "a"\n# End\n'),
    ],
)
def test_adding_twice_is_adding_once_and_removing_undoes_it(kind, text):
    added = kind.add(text)
    assert kind.programs(added) == entries.program()[:1]
    assert kind.add(added) == added
    assert kind.remove(added) == kind.remove(text) == text


GAPS = st.lists(st.sampled_from(["", " ", "\n", " // c,}\n", "/* c */"]), min_size=7, max_size=7)


@given(GAPS, st.permutations(["a", "quoth", "b"]), st.sampled_from(["", ","]))
def test_no_layout_loses_a_comment_or_a_neighbour(gaps, names, comma):
    members = (f'{gaps[n]}"{name}": 1{gaps[n + 3]}' for n, name in enumerate(names))
    document = JsonText(text := f"{{{','.join(members)}{comma}{gaps[6]}}}", comments=True)
    document.remove(["quoth"])
    document.set(["new", 0], 2)
    assert document.get([], dict) == {"a": 1, "b": 1, "new": [2]}
    assert document.text.count(" c") == text.count(" c")


def test_removing_a_codex_table_keeps_the_comments_of_the_next():
    after = '\n# About b\n[mcp_servers.b]\ncommand = "b"\n'
    ours = '[mcp_servers.quoth.env]\nQUOTH_USER_ID = "ana"\n'
    assert TOML.remove(TOML.add("") + ours + after) == after


def test_codex_servers_in_an_inline_table_are_edited_there():
    added = TOML.add('mcp_servers = { a = { command = "a" } }  # Mine\n')
    assert tomllib.loads(added)["mcp_servers"].keys() == {"a", "quoth"}
    assert tomllib.loads(removed := TOML.remove(added)) == {"mcp_servers": {"a": {"command": "a"}}}
    assert "# Mine" in removed


def test_a_hook_that_shares_a_group_goes_alone():
    shared = {"hooks": {"Stop": [{"hooks": [{"command": "quoth hook"}, THEIRS]}]}}
    assert json.loads(HOOKS.remove(json.dumps(shared))) == {
        "hooks": {"Stop": [{"hooks": [THEIRS]}]}
    }


@pytest.mark.parametrize("kind", [HOOKS, JSONC, TOML])
def test_a_moved_program_is_updated_in_place(kind, monkeypatch):
    expected = kind.add("")
    with monkeypatch.context() as patch:
        patch.setattr(entries, "program", lambda: ["/old place/python", "-m", "quoth"])
        old = kind.add("")
    assert "".join(kind.add(old).split()) == "".join(expected.split())


@pytest.mark.parametrize(("kind", "text"), [(JSONC, '{\n"servers": {}\n}\n'), (TOML, "a = 1\n")])
def test_a_link_a_mode_a_byte_order_mark_and_crlf_are_kept(tmp_path, kind, text):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(before := text.replace("\n", "\r\n").encode("utf-8-sig"))
    real.chmod(0o640)
    link.symlink_to(real)
    install(link, kind)
    after = real.read_bytes()
    assert b"quoth" in after
    assert (after[:3], after.count(b"\n")) == (before[:3], after.count(b"\r\n"))
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert Config(link, kind).to_uninstall().after == before


def test_uninstall_keeps_what_was_changed_since_setup(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("a = 1\n")
    install(path, TOML)
    path.write_text(path.read_text().replace("a = 1", "a = 2"))
    assert Config(path, TOML).to_uninstall().after == b"a = 2\n"


@pytest.mark.parametrize(
    ("kind", "content", "reason"),
    [
        (HOOKS, b'{"a": 1} // Claude Code would not read this', "not valid JSON"),
        (HOOKS, b'{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        (HOOKS, b'{"hooks": {}, "hooks": {}}', "hooks twice"),
        (JSONC, b"[]", "not an object"),
        (JSONC, "{}".encode("utf-16"), "not UTF-8"),
        (JSONC, b'{"servers": {"quoth": {"url": "https://example.com"}}}', "rename that"),
        (TOML, b"[oops", "not valid TOML"),
        (TOML, b"mcp_servers = 1", "not a table"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_with_the_reason(tmp_path, kind, content, reason):
    (path := tmp_path / "config").write_bytes(content)
    with pytest.raises(LeftAlone, match=reason):
        Config(path, kind).to_install()


def test_a_read_only_file_is_refused(tmp_path):
    (path := tmp_path / "config").touch(0o444)
    with pytest.raises(LeftAlone, match="read-only"):
        Config(path, TOML).to_install()


def test_codex_is_told_to_pass_on_whether_capture_is_on():
    own = '[mcp_servers.quoth]\ncommand = "quoth"\nargs = ["mcp"]\nenv_vars = ["QUOTH_URL"]\n'
    for text, passed in (("", ["QUOTH_CAPTURE"]), (own, ["QUOTH_URL", "QUOTH_CAPTURE"])):
        assert tomllib.loads(TOML.add(TOML.add(text)))["mcp_servers"]["quoth"]["env_vars"] == passed


def test_a_missing_option_is_added_before_the_users_own():
    own = '[mcp_servers.quoth]\ncommand = "quoth"\nargs = ["mcp", "--user-id", "ana"]\n'
    kind = TomlServer(("--no-brief",))
    arguments = tomllib.loads(kind.add(kind.add(own)))["mcp_servers"]["quoth"]["args"]
    assert arguments[-4:] == ["mcp", "--no-brief", "--user-id", "ana"]
