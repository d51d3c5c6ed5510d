import re

from quoth.cli.obsidian import MARK
from quoth.client import Client


def test_the_vault_is_linked_marked_as_derived_and_not_synced_back(
    quoth, server, key, user, tmp_path
):
    with Client(server.url, key) as memory:

        def remember(text, kind, **fields):
            return memory.remember(text, kind=kind, user_id=user, **fields)

        said = remember("A move to Porto.", "note")
        cited = [{"record_id": said.id, "start": 2, "end": 15}]
        places = {"entities": [{"name": name} for name in ("Porto", "porto", "../..", "CON")]}
        remember("Lives in Lyon.", "fact", key="city", occurred_at="2020-01-01")
        remember("Lives in Porto.", "fact", key="city", citations=cited, metadata=places)
        remember("Avoid ![[secret]] and <script>.", "lesson")
        remember("Ship on Fridays.", "decision")
        bound = memory.request("POST", "keys", json={"name": "Coder", "user_id": user})["key"]
    decision = {"text": "Use SQLite.", "rationale": "It is one file.", "workspace": "app"}
    decision |= {"anchor": {"path": "db.py", "symbol": "connect", "hash": "0" * 64}}
    rules = [{"kind": "forbid", "phrase": "redis"}]
    with Client(server.url, bound) as memory:
        memory.request("POST", "code/decisions", json=decision | {"rules": rules})
    vault = tmp_path / "vault"
    said = quoth("export", "--markdown", str(vault), "--user-id", user)
    assert said.endswith("2 facts, 1 lesson, 2 decisions.\n")

    notes = {str(at.relative_to(vault))[:-3]: at.read_text() for at in vault.rglob("*.md")}
    assert len({name.casefold() for name in notes}) == len(notes) == 12
    assert all(text.startswith(MARK) for text in notes.values())
    linked = {name for text in notes.values() for name in re.findall(r"\[\[([^|\]]+)", text)}
    assert linked == notes.keys() - {"Index"}
    named = {name.partition(" (")[0]: text for name, text in notes.items()}
    assert "Replaced by [[Facts/Lives in Porto (" in named["Facts/Lives in Lyon"]
    assert "> move to Porto" in named["Facts/Lives in Porto"]
    for part in ("It is one file.", "[[Code/db py|", "Anchored to connect.", "- forbid: redis"):
        assert part in named["Decisions/Use SQLite"]
    assert "Lyon" not in notes["Index"]

    assert "new or empty folder" in quoth("export", "--markdown", str(vault), status=1)
    synced = quoth("sync", str(vault), "--user-id", user, "--json")
    assert (synced["source"]["files"], synced["passed_over"]) == (0, {"exported by Quoth": 12})
