import ast
import importlib
import re
from pathlib import Path

from accounts import access, keys, projects
from dashboard.audit_sentences import OF_ACCOUNTS, OF_MEMORY
from memory.services import erasure, records, settings
from memory.services.projects import deletion
from memory.services.usage import quotas
from tests.dashboard.visiting import text_of

ROOT = Path(__file__).parents[2]
ACTION = re.compile(r"[a-z]{2,}\.(?!(lock|zip|json|test)$)[a-z_]{3,}")  # But not a file.


def actions_in(file):
    """Each `noun.verb` in a module that logs, and any constant that it logs from another."""
    nodes = list(ast.walk(ast.parse(file.read_text())))
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "audit.log":
            action = call.args[2 if "engine" in file.parts else 1]
            assert not isinstance(action, ast.JoinedStr | ast.BinOp), f"Spell it out in {file}"
            if isinstance(action, ast.Attribute):
                module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
                owner = getattr(importlib.import_module(module), action.value.id)
                yield getattr(owner, action.attr)
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    named = (text for text in texts if isinstance(text, str) and ACTION.fullmatch(text))
    yield from (text for text in named if not text.startswith("quoth."))  # Those are loggers.


def test_every_action_has_a_sentence():
    sources = (f for top in ("quoth", "memory", "accounts") for f in (ROOT / top).rglob("*.py"))
    logging = [file for file in sources if "audit.log(" in file.read_text()]
    logged = {action for file in logging for action in actions_in(file)}
    assert {"record.erased", "backup.created", "webhook.skipped", "member.left"} < logged
    assert sorted(logged - OF_MEMORY.keys() - OF_ACCOUNTS.keys()) == []


def test_changes_to_memory_read_as_sentences(visit, admin, operator, remember):
    kept = remember("Hello", user_id="ana")
    records.edit(operator, kept, {"text": "Hi", "version": 1, "reason": "Typo"})
    remember("Bye", user_id="bo")
    erasure.erase(operator, {"user_id": "bo", "reason": "Asked"})
    rules = [{"scope": "legal"}, {"erase_after_days": 1}]
    settings.change(operator, {"redact_personal": True, "retention": rules, "keep_runs_days": 7})
    said = text_of(visit(admin).get("activity_memory"))
    assert "The operator added 1 record for ana in Support." in said
    assert "edited the text of 1 record of ana in Support. Open it Reason: Typo" in said
    assert "erased 1 record of a user who has been erased in Support." in said
    assert (
        "changed removal of personal data to on, the retention rules to “legal: keep for good” and "
        "“by default: erase after 1 day” and the days to keep runs to 7 in Support." in said
    )


def test_a_move_is_counted_as_its_dialog_counted_it(visit, admin, operator, remember):
    remember("I'm allergic to peanuts.", user_id="ana")
    records.move(operator, {"user_id": "ana", "to_user_id": "bo", "reason": "Merged"})
    said = text_of(visit(admin).get("activity_memory"))
    assert "moved 1 record of ana to another user, with 1 derived record, in Support." in said


def test_an_owner_reads_which_key_and_which_project(visit, owner, operator, project):
    key = keys.revoke(operator, keys.create(operator, name="Billing")[0].id, "It leaked")
    quotas.change(operator, {"recalls_per_month": 1000})
    other = projects.create(project.organization, "Old shop", by="operator")
    deletion.delete(access.caller_for_operator(other.slug))
    said = text_of(visit(owner).get("activity_accounts"))
    assert (
        f"The operator revoked the key Billing ({key.prefix}…) in Support. Reason: It leaked"
        in said
    )
    assert "changed the quota of recalls per month to 1,000 in Support." in said
    assert "The operator deleted the project old-shop." in said
    assert b',"old-shop"' in visit(owner).get("activity_accounts_csv").getvalue()
