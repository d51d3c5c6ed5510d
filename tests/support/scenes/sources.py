import base64
import hashlib

from memory.services import sources


def set_scene(caller, dress):
    content = f"# {dress('Leave')}\n\n{dress('Norvik gives 25 days of leave.')}\n".encode()
    path = dress("leave").replace("/", " ") + ".md"
    begun = sources.begin_sync(
        caller,
        {
            "name": dress("handbook"),
            "user_id": dress("ana"),
            "files": [{"path": path, "content_hash": hashlib.sha256(content).hexdigest()}],
            "problems": [{"path": dress("pay.md"), "detail": dress("Norvik has locked it.")}],
        },
    )
    sent = {"path": path, "content": base64.b64encode(content).decode()}
    sources.send_files(caller, begun.id, {"files": [sent]})
    sources.finish_sync(caller, begun.id)
    return {"source": begun.source_id, "sync": begun.id}
