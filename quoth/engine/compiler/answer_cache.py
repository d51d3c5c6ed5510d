"""Models' answers. A trigger removes one as soon as any record that it touches is erased."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import apsw

from quoth.types.common.validation import to_json

from . import prompts
from .tasks import CompileTask


def key_of(task: CompileTask, model: str) -> str:
    """Hints are left out: they change with every answer, and only guide the choice of keys."""
    asked = [prompts.INSTRUCTIONS[task["kind"]], prompts.material(task)]
    return hashlib.sha256(
        to_json([task["compiler"], model, task["owner"], asked]).encode()
    ).hexdigest()


def find(db: apsw.Connection, key: str) -> dict[str, Any] | None:
    found = db.execute("SELECT answer FROM answers WHERE key = ?", (key,)).get
    return json.loads(found) if found else None


def keep(db: apsw.Connection, key: str, answer: dict[str, Any], records: Iterable[int]) -> None:
    db.execute("INSERT OR IGNORE INTO answers (key, answer) VALUES (?, ?)", (key, to_json(answer)))
    db.execute(
        """INSERT OR IGNORE INTO answer_records
        SELECT value, pk FROM answers, json_each(?) WHERE answers.key = ?""",
        (to_json(list(records)), key),
    )
