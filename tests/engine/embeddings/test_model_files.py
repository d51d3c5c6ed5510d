"""Downloading and converting a model, against a hub on loopback and in new processes."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, load_model, save_model
from safetensors.numpy import load_file, save_file

from quoth.engine.embeddings.embedders import DEFAULT_MODEL, OnnxEmbedder
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS
from quoth.engine.embeddings.model_files import fetch
from tests.engine.embeddings.models import MINILM, copy_of
from tests.support import confined

PROGRAM = """
import sys
sys.modules["sentence_transformers"] = None
from quoth.engine.embeddings.embedders import load_model
print(load_model("example").embed_query("bees").round(4).tolist())
assert not {"torch", "transformers"} & sys.modules.keys()
"""


class Hub(BaseHTTPRequestHandler):
    """Serves one folder under any model's name, as Hugging Face does."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        folder, name = self.server.folder, self.path.partition("/resolve/main/")[2]
        self.server.asked.append(name)
        if name:
            body = (folder / name).read_bytes()
        else:
            paths = [str(one.relative_to(folder)) for one in folder.rglob("*") if one.is_file()]
            files = [{"type": "file", "path": one, "size": 1, "oid": "0"} for one in paths]
            body = json.dumps(files).encode()
        self.send_response(403 if name == self.server.refused else 200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass


@pytest.fixture
def folder(tmp_path):
    """A one-layer cut of MiniLM, which converts quickly."""
    folder = copy_of(MINILM, tmp_path / "model")
    edit(folder / "config.json", num_hidden_layers=1)
    for stale in folder.glob("onnx/*"):
        stale.unlink()
    (folder / "model.safetensors").unlink(missing_ok=True)
    (folder / "model.safetensors").symlink_to(fetch(MINILM, "model.safetensors"))
    return folder


@pytest.fixture
def hub(folder, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.asked, server.refused = folder, [], None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def start(*prefix):
            ours = {name: value for name, value in os.environ.items() if "HF_" not in name}
            ours |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
            ours |= {"HF_HOME": str(tmp_path / "cache")}
            command = [*prefix, sys.executable, "-c", PROGRAM]
            return subprocess.Popen(command, env=ours, stdout=subprocess.PIPE, text=True)

        server.start = start
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def vector_of(process):
    printed = process.communicate()[0]
    assert process.returncode == 0, printed
    return json.loads(printed.splitlines()[-1])


def test_processes_that_start_together_share_one_graph_and_then_need_no_hub(hub, tmp_path):
    one, other = map(vector_of, [hub.start(), hub.start()])
    (graph,) = (tmp_path / "cache/assets/quoth").glob("*.onnx")
    written = graph.stat().st_mtime_ns
    hub.asked.clear()
    assert one == other == vector_of(hub.start(*confined.reading_only(tmp_path)))
    assert (hub.asked, graph.stat().st_mtime_ns) == ([], written)


def test_a_publishers_onnx_file_is_preferred_and_a_broken_download_goes_on(
    hub, folder, tmp_path, default_model
):
    (folder / "onnx").mkdir(exist_ok=True)
    published = load_model(fetch(DEFAULT_MODEL, "onnx/model_quantized.onnx"))
    beside = {"save_as_external_data": True, "location": "model.onnx_data"}  # As large ones are.
    save_model(published, folder / "onnx/model.onnx", **beside)
    hub.refused = "1_Pooling/config.json"
    with hub.start() as broken:
        assert broken.wait() == 1
    hub.refused = None
    expected = EMBEDDERS[default_model].model.embed_query("bees")
    assert vector_of(hub.start()) == pytest.approx(expected, abs=1e-4)
    assert "model.safetensors" not in hub.asked
    assert not (tmp_path / "cache/assets").exists()


def test_a_cache_that_cannot_be_written_only_costs_time(folder, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "file"))
    assert len(OnnxEmbedder(str(folder)).embed_query("bees")) == 384
    assert "converted at every start" in caplog.text


def test_new_weights_in_a_folder_are_converted_again(folder, own_cache):
    before = OnnxEmbedder(str(folder)).embed_query("bees")
    weights = load_file(folder / "model.safetensors")
    weights["encoder.layer.0.output.LayerNorm.weight"] *= -1
    (folder / "model.safetensors").unlink()
    save_file(weights, folder / "model.safetensors")
    assert before @ OnnxEmbedder(str(folder)).embed_query("bees") < 0


def test_a_damaged_graph_is_built_again(folder, own_cache):
    before = OnnxEmbedder(str(folder)).embed_query("bees")
    (graph,) = own_cache.glob("*.onnx")
    os.truncate(graph, 1000)
    assert np.array_equal(before, OnnxEmbedder(str(folder)).embed_query("bees"))


def needing_a_past(folder):
    past = helper.make_tensor_value_info("past", TensorProto.FLOAT, [1])
    graph, opsets = helper.make_graph([], "decoder", [past], [past]), [helper.make_opsetid("", 20)]
    save_model(helper.make_model(graph, ir_version=9, opset_imports=opsets), folder / "model.onnx")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: edit(f / "config.json", model_type="t5"), "no ONNX file and is not built like"),
        (lambda f: edit(f / "config.json", hidden_act="relu"), "is not built like BERT"),
        (lambda f: edit(f / "config.json", num_hidden_layers=7), "have no encoder.layer.6"),
        (lambda f: edit(f / "1_Pooling/config.json", pooling_mode_max_tokens=True), "mean and max"),
        (lambda f: edit(f / "1_Pooling/config.json", include_prompt=False), "leaves its prompts"),
        (lambda f: (f / "model.safetensors").unlink(), "neither an ONNX file nor"),
        (lambda f: (f / "tokenizer.json").unlink(), "no tokenizer.json"),
        (needing_a_past, "asks for past"),
    ],
)
def test_a_model_that_needs_pytorch_says_why(folder, own_cache, change, reason):
    change(folder)
    slot = EMBEDDERS[str(folder)]
    assert slot.get(wait=True) is None
    assert reason in slot.error
    assert slot.error.endswith('pip install ".[sentence-transformers]".')
