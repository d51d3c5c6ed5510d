"""The image's entry point, environment and health check, run without a container."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from quoth.engine.embeddings.cross_encoder import DEFAULT_RERANKER
from quoth.engine.embeddings.model_files import fetch
from tests.support import confined
from tests.support.forking import quoth
from tests.support.server import Server

DOCKER = Path(__file__).parents[2] / "docker"
IMAGE = (DOCKER / "Dockerfile").read_text()


def argv(instruction):
    return json.loads(re.search(rf"^{instruction} (\[.*\])", IMAGE, re.MULTILINE)[1])


def environment(volume):
    variables = re.findall(r"^ENV (\w+)=(.*)", IMAGE, re.MULTILINE)
    given = {name: value.replace("/data", str(volume)) for name, value in variables}
    return given | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "HOME": str(volume)}


def test_the_entry_point_serves_on_a_read_only_root_after_an_interrupted_start(tmp_path):
    given = environment(tmp_path)
    recording = ("django.db.migrations.recorder.MigrationRecorder:record_applied", 2)
    killed = quoth(given["QUOTH_DATA_DIR"], "serve", "--port", 0, killed_at=recording)
    assert killed.returncode == -signal.SIGKILL

    serve, *options = [word.replace("0.0.0.0", "127.0.0.1") for word in argv("CMD")]
    assert serve == "serve"
    command = (*confined.writing_only_to(tmp_path), *argv("ENTRYPOINT"))
    with Server(tmp_path, command=command, arguments=options, QUOTH_WORKERS="", **given) as server:
        health = [word.replace("8787", str(server.port)) for word in argv(" +CMD")]
        subprocess.run(health, env=given, check=True)
        with server.client("") as browser:
            del browser.headers["Authorization"]
            assert browser.get(server.setup_link).status_code == 200
    assert subprocess.run(health, env=given, capture_output=True).returncode == 1


def test_a_model_is_converted_into_the_volume(tmp_path, default_model):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).symlink_to(fetch(DEFAULT_RERANKER, name))
    program = "import quoth.engine.embeddings.cross_encoder as c, sys; c.OnnxReranker(sys.argv[1])"
    command = [*confined.writing_only_to(tmp_path), sys.executable, "-c", program, tmp_path]
    subprocess.run(command, env=environment(tmp_path), check=True)
    assert len(list(tmp_path.glob("models/assets/quoth/*.onnx"))) == 1


@pytest.mark.parametrize("name", [path.name for path in sorted(DOCKER.glob("compose*.yaml"))])
def test_ports_are_published_on_loopback_only(name):
    services = yaml.load((DOCKER / name).read_text(), yaml.BaseLoader)["services"]
    published = {port for service in services.values() for port in service.get("ports", [])}
    assert [port for port in published if not port.startswith("127.0.0.1:")] == []
