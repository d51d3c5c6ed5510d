import io
import json

from memory.services import imports
from memory.services.projects import files
from tests.importers.histories import finish


def set_scene(caller, dress):
    def bring(*messages, **options):
        content = json.dumps(messages).encode()
        given = {"name": dress("Norvik.json"), "user_id": dress("ana"), "scope": "default"}
        begun = imports.upload(caller, io.BytesIO(content), len(content), given | options)
        with files.OPEN.use(caller.project.id) as memory:
            return finish(memory, begun.id).id

    said = {"text": dress("Norvik has a canteen."), "speaker": dress("Ana"), dress("mood"): "-"}
    dated = said | {"date": "2026-01-09"}
    return {"import": bring(dated, {"text": ""}, start=True), "upload": bring(dated)}
