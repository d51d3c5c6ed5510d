import pytest
from click.testing import CliRunner

from quoth import __version__
from quoth import environment as env
from quoth.cli.app import app
from tests.support.server import Server


@pytest.mark.parametrize(
    ("read", "value", "fix"),
    [
        (env.flag, "yes please", "one of false, true"),
        (lambda name: env.number(name, 5), "-1", "whole number"),
        (env.public_url, "quoth.example.com", "like https://"),
        (env.public_url, "https://quoth.example.com/memory", "like https://"),
        (env.public_url, "http://quoth.example.com", "must start with https://"),
    ],
)
def test_a_bad_value_is_refused_with_its_fix(monkeypatch, read, value, fix):
    monkeypatch.setenv("QUOTH_SOMETHING", value)
    with pytest.raises(env.BadSetting, match=f"QUOTH_SOMETHING.*{fix}"):
        read("QUOTH_SOMETHING")


def test_the_secret_is_made_once(tmp_path):
    assert env.stored_secret(tmp_path / "a") == env.stored_secret(tmp_path / "a")
    assert env.stored_secret(tmp_path / "a") != env.stored_secret(tmp_path / "b")


def test_a_command_reports_a_bad_setting_in_one_line(tmp_path):
    done = Server(tmp_path, QUOTH_DEBUG="maybe").run("project", "list")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "QUOTH_DEBUG" in done.stderr


def test_the_version_is_shown(tmp_path):
    assert Server(tmp_path).run("--version").stdout == f"quoth {__version__}\n"


def test_help_lists_every_command_and_a_slip_gets_a_suggestion():
    shown = CliRunner().invoke(app, ["--help"]).output
    assert all(f"\n  {name} " in shown for name in app.list_commands(None))
    assert "'recall'" in CliRunner().invoke(app, ["recal"]).output


def test_a_server_for_a_test_or_benchmark_takes_none_of_the_callers_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_DEBUG", "maybe")
    assert Server(tmp_path).run("project", "list").returncode == 0
