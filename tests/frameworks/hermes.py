"""Hermes Agent's own environment, which has the client alone."""

from pathlib import Path

from tests.support import outside

HERE = Path(__file__).parent


def programs():
    if not (folder := HERE / ".venv/bin").exists():
        outside.missing("Hermes Agent is not installed: run tests/frameworks/install")
    return folder
