"""Every command, in the order that `quoth --help` shows them."""

from importlib import import_module
from typing import Any

import click

from .. import __version__

INTERRUPTED = 130  # As a shell reports Ctrl-C.

# Each command's module and its name there. Only the module of the one that runs is imported.
PANELS = {
    "Server": {
        "serve": "serve.serve",
        "worker": "worker.worker",
        "project": "accounts.project_commands",
        "key": "accounts.key_commands",
        "user": "accounts.user_commands",
        "backup": "backup.backup",
        "restore": "backup.restore",
        "recover": "recover.recover",
        "doctor": "doctor.doctor",
        "audit": "audit.audit_commands",
    },
    "Client": {
        "remember": "records.remember",
        "recall": "records.recall",
        "ask": "ask.ask",
        "forget": "records.forget",
        "endorse": "assessments.endorse",
        "dispute": "assessments.dispute",
        "withdraw": "assessments.withdraw",
        "assessments": "assessments.assessments",
        "hand-over": "assessments.hand_over",
        "status": "records.status",
        "stats": "records.stats",
        "automation": "automations.automation",
        "import": "imports.import_history",
        "sync": "sources.sync",
        "sources": "sources.sources",
        "trim": "trim.trim",
        "export": "exports.export",
        "eval": "evaluate.evaluate",
        "tune": "tune.tune",
    },
    "Coding agents": {
        "setup": "agents.setup",
        "uninstall": "agents.uninstall",
        "login": "agents.login",
        "hook": "agents.hook",
        "mcp": "mcp.mcp",
        "code": "code.code",
    },
}
_PLACES = {name: place for panel in PANELS.values() for name, place in panel.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _PLACES:
            return _load(cmd_name)
        self.commands = {name: _load(name) for name in _PLACES}  # For Click to suggest one.
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in PANELS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _summary(name)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None


def _summary(name: str) -> str:
    return (_load(name).help or "").partition("\n\n")[0]


def _load(name: str) -> click.Command:
    module, _, attribute = _PLACES[name].partition(".")
    command: click.Command = getattr(import_module(f".{module}", __package__), attribute)
    return command


@click.group("quoth", _Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(__version__, message="quoth %(version)s")
def app() -> None:
    """Self-hosted long-term memory for AI agents."""
