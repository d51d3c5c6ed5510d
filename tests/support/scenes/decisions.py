from memory.services import decisions

ANCHOR = {"path": "auth.py", "symbol": "login", "hash": "a" * 64}


def set_scene(caller, dress):
    def decide(text, **fields):
        rule = {"kind": "forbid", "phrase": dress("redis"), "paths": [dress("src")]}
        said = {"text": dress(text), "rationale": dress("It scales."), "author": dress("Ana")}
        place = {"workspace": dress("shop"), "anchor": ANCHOR | {"symbol": dress("login")}}
        return decisions.decide(caller, said | place | {"rules": [rule]} | fields).decision.id

    def check(change):
        finding = {"decision_id": decision, "level": "block", "kind": "forbidden", "path": "a.py"}
        run = {"workspace": dress("shop"), "branch": dress("main"), "change": change * 64}
        return decisions.guard(caller, run | {"files": 1, "findings": [finding]}).id

    decision = decide("Login uses tokens.", supersedes=decide("Cookies."))
    decisions.override(caller, check("b"), {"by": dress("Ana"), "reason": dress("A spike")})
    return {"decision": decision, "guard_run": check("c"), "hash": "d" * 64, "commit": "e" * 40}
