from memory.services import assessments, briefs


def set_scene(caller, ids, dress):
    said = {"name": dress("codex"), "reason": dress("Her contract says otherwise.")}
    assessments.endorse(caller, ids["record"], said)
    assessments.dispute(caller, ids["fact"], said)
    todo = {"text": dress("Check her contract."), "to": "codex", "name": dress("cursor")}
    briefs.hand_over(caller, todo | {"user_id": ids["user"], "evidence": [ids["record"]]})
