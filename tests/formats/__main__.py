"""Write sample files in today's formats: `python -m tests.formats [NAME]`.

They go in the folder NAME, by default this version's number. Once a version is released its folder
must never be written again, as it stands for the files that users have.
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

from quoth import __version__
from quoth.server import startup

from . import story


def write(folder):
    from accounts import access, keys, projects, setup
    from accounts.models import Member, Organization
    from memory.services.projects import files
    from quoth.engine.memory import Memory
    from quoth.server.backups import archive, control_plane, save
    from tests.engine.embedders import LetterEmbedder

    organization = Organization.objects.create(name="Acme")
    owner = setup.create_user(story.OWNER, story.PASSWORD)
    Member.objects.create(organization=organization, user=owner, is_owner=True)
    project = projects.create(organization, "Support")
    keys.create(access.caller_for_operator(project.slug), name="Sample key")
    with Memory(files.path_of(project.id), embedding_model=LetterEmbedder()) as memory:
        story.tell(memory)
        story.attach(memory)
        (folder / "export.jsonl").write_bytes(b"".join(memory.export()))
        expected = {"project": str(project.id), "records": story.read_back(memory)}
        expected["attached"] = story.read_attached(memory)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    save.back_up(folder / "backup.zip")
    with ZipFile(folder / "backup.zip") as backup:
        members = {"memory": archive.member_of(project.id), "control": control_plane.NAME}
        for name, member in members.items():
            (folder / f"{name}.db.gz").write_bytes(gzip.compress(backup.read(member), mtime=0))


def main(name=__version__):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QUOTH_DATA_DIR"] = f"{scratch}/data"
        os.environ["QUOTH_SECRET_KEY"] = "a sample, and no secret"
        startup.prepare()
        (written := Path(scratch, "written")).mkdir()
        write(written)
        shutil.copytree(written, folder := Path(__file__).parent / name, dirs_exist_ok=True)
    print(f"Wrote {folder}")


main(*sys.argv[1:])
