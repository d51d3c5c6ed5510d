"""Fill a data folder with one busy project. Import this only once Django is set up.

A thousand records, their recalls and their requests go through the services. A larger project
copies those rows in SQL, for new users and earlier times. Its audit chain does not verify.
"""

import json
import random
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import apsw
from django.conf import settings
from django.db import connection
from django.utils import timezone

from accounts import access, keys, setup
from accounts.access import Caller
from memory.services import evaluations, recall, records
from memory.services.projects import files, sample
from memory.services.usage import buffers, events

USERS, RECORDS_EACH, RECALLS, REQUESTS = 100, 10, 200, 10_000
OWNER = "owner@example.com"

_ROUTES = ("/api/v1/recall", "/api/v1/records", "/api/v1/sessions/{session_id}")
_NEW_ID = "printf('%08x-%04x%s', random() & 0xffffffff, random() & 0xffff, substr(id, 14))"
_COUNTS = "requests refused failed recalls empty_recalls records context_tokens"


def fill(scale: int) -> None:
    token = setup.issue_token() or ""
    _, project = setup.complete(
        token, email=OWNER, password=token, organization="Acme", project="Busy"
    )
    operator = access.caller_for_operator(project.slug)
    callers = [access.caller_for_key(keys.create(operator, name=f"App {n}")[1]) for n in range(5)]
    _converse(callers[0])
    _log_requests(callers)
    buffers.flush_all()
    files.OPEN.close_idle()
    connection.close()
    with closing(_opened(files.path_of(project.id))) as db, db:
        _multiply_memory(db, scale)
    with closing(_opened(settings.QUOTH_DATA_DIR / "control.db")) as db, db:
        _multiply_traffic(db, scale)


def _converse(caller: Caller) -> None:
    """Every user says some of the sample project's sentences, and rules draw facts from them."""
    script = json.loads(Path(sample.__file__).with_suffix(".json").read_text(encoding="utf-8"))
    said = [text for session in script["sessions"] for text in session["turns"]]
    chance, now = random.Random(0), timezone.now()
    for user in range(USERS):
        turns = [
            {
                "text": text,
                "user_id": f"user-{user}",
                "session_id": f"chat-{number // 5}",
                "agent_id": f"agent-{user % 3}",
                "tags": [f"topic-{chance.randrange(10)}"],
                "occurred_at": now - timedelta(hours=user, minutes=RECORDS_EACH - number),
            }
            for number, text in enumerate(chance.sample(said, RECORDS_EACH))
        ]
        first = records.add(caller, {"records": turns}).records[0]
        case = {"query": turns[0]["text"][:40], "user_id": f"user-{user}", "expected": [first.id]}
        evaluations.add_cases(caller, {"cases": [case]})
    evaluations.start(caller, {})
    with files.OPEN.use(caller.project.id) as memory:
        while memory.run_jobs() or memory.advance_evaluations():
            pass
    for number in range(RECALLS):
        question = chance.choice(sample.questions()) | {"user_id": f"user-{number % USERS}"}
        recall.recall(caller, question)


def _log_requests(callers: list[Caller]) -> None:
    chance, now = random.Random(0), timezone.now()
    for number in range(REQUESTS):
        status = chance.choices((200, 404, 429, 500), (970, 20, 7, 3))[0]
        request = {
            "method": "POST",
            "route": chance.choice(_ROUTES),
            "status": status,
            "status_class": status // 100,
            "milliseconds": 5.0,
            "interface": "rest",
        }
        counts = {"requests": 1, "refused": int(status // 100 == 4), "failed": int(status == 500)}
        at = now - timedelta(days=29) * (1 - number / REQUESTS)
        events.EVENTS.add(events.UsageEvent(chance.choice(callers), counts, request=request, at=at))


def _opened(path: Path) -> apsw.Connection:
    db = apsw.Connection(str(path))
    db.execute("PRAGMA synchronous = 0; PRAGMA cache_size = -1000000").fetchall()
    return db


def _multiply_memory(db: apsw.Connection, scale: int) -> None:
    def step(column: str, table: str) -> str:
        last = db.execute(f"SELECT max(rowid) FROM {table}").get
        return f"{column} + n * {last}"

    def pk_and(table: str, **changes: str) -> tuple[str, dict[str, str]]:
        return table, {"pk": step("pk", table), **changes}

    record, user_id = {"record": step("record", "records")}, "user_id || '.' || n"
    pseudonym = "pseudonym || n"
    for table, changes in [
        pk_and("users", user_id=user_id, pseudonym=pseudonym),
        pk_and(
            "records",
            id=_NEW_ID,
            user_id=user_id,
            audience=step("audience", "users"),
            thread=step("thread", "records"),
            occurred_at="occurred_at - n * 86400000000",
        ),
        ("versions", record),
        ("links", record | {"target": step("target", "records")}),
        ("citations", record | {"source": step("source", "records")}),
        pk_and("passages", **record),
        ("vectors", {"passage": step("passage", "passages")}),
        ("audit", {"seq": step("seq", "audit"), "pseudonym": pseudonym}),
        ("audited", record | {"seq": step("seq", "audit")}),
        pk_and("runs", id=_NEW_ID, user=step("user", "users")),
        ("run_details", {"run": step("run", "runs")}),
    ]:
        _copy(db, table, scale, changes)


def _multiply_traffic(db: apsw.Connection, scale: int) -> None:
    sql = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?"
    indexes = db.execute(sql, ("memory_loggedrequest",)).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name!s}")
    earlier = "strftime('%Y-%m-%d %H:%M:%f', at, -n || ' seconds') || '001'"
    _copy(db, "memory_loggedrequest", scale, {"id": "NULL", "at": earlier})
    for _, definition in indexes:
        db.execute(str(definition))
    _copy(db, "memory_portion", scale, {"id": "NULL", "subject": "randomblob(8)"}, "of_user")
    grown = ", ".join(f"{count} = {count} * {scale}" for count in _COUNTS.split())
    db.execute(f"UPDATE memory_rollup SET {grown}")
    db.execute(
        f"UPDATE memory_portion SET {grown}, operations = recalls + records WHERE NOT of_user"
    )


def _copy(
    db: apsw.Connection, table: str, scale: int, changes: dict[str, str], which: str = "1"
) -> None:
    """Add the rows again until there are `scale` of each. In `changes`, `n` numbers the copy."""
    names = [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    values = ", ".join(changes.get(name, f'"{name}"') for name in names)
    db.execute(
        f"""INSERT INTO {table} SELECT {values}
        FROM (SELECT value AS n FROM json_each(?)) CROSS JOIN {table} WHERE {which}""",
        (json.dumps([*range(1, scale)]),),
    )
