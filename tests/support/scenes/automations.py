from memory.services.projects import files
from quoth.engine.automations import receipts, switches
from quoth.engine.db.sql import one_of
from quoth.engine.records import selections


def set_scene(caller, ids):
    with files.memory_for(caller, "admin") as memory, memory._database.write() as db:
        receipt = receipts.begin(db, "consolidating", "request", caller.name)
        receipts.link(db, receipt, "read", selections.pks(db, one_of("r.id", [ids["record"]])))
        receipts.end(db, receipt, "done")
        switches.pause(db, "consolidating", memory.actor)
    return {"run_receipt": receipt}
