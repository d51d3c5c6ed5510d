"""Mem0, run offline in a virtual environment and a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from quoth.engine.text.english import FUNCTION_WORDS

from ..embedding_cache import cache_folder
from .peer import MODEL, Message, spoken

RELEASE = "2.2.1"
DRIVER = Path(__file__).with_name("mem0_driver.py")


class Mem0:
    name = f"Mem0 {RELEASE}"

    def __init__(self) -> None:
        self.seconds = 0.0
        """How long the last search took inside Mem0's process, so the pipe is not counted."""
        self._folder = tempfile.TemporaryDirectory(prefix="quoth-mem0-")
        switches = {"MEM0_TELEMETRY": "false", "MEM0_DIR": self._folder.name}
        self._process = subprocess.Popen(
            # Without -P, the driver's `import mem0` would find this file.
            [_environment(), "-P", DRIVER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | switches | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
            text=True,
        )
        keywords = self._call("start", model=MODEL, stop_words=sorted(FUNCTION_WORDS))
        self.setup = (
            "infer=False, threshold=0, local Qdrant, all-MiniLM-L6-v2, no spaCy, keyword signal "
            + ("on (with Quoth's stop words)" if keywords else "off")
        )

    def index(self, messages: Sequence[Message]) -> None:
        self._call("index", texts={message["external_id"]: spoken(message) for message in messages})

    def search(self, query: str, k: int) -> list[str]:
        ids, self.seconds = self._call("search", query=query, k=k)
        return list(ids)

    def close(self) -> None:
        self._process.communicate()
        self._folder.cleanup()

    def _call(self, method: str, **arguments: Any) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise RuntimeError(f"Mem0 stopped during {method}. Its error is printed above.")
        return json.loads(reply)


def _environment() -> Path:
    """The Python of Mem0's environment, which gets the same model runtime as the baseline."""
    folder = cache_folder() / "mem0"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    torch = f"torch=={version('torch').partition('+')[0]}"
    runtime = f"sentence-transformers=={version('sentence-transformers')}"
    steps = [[torch], [f"mem0ai=={RELEASE}", runtime, "fastembed"]]
    installed = folder / "installed.json"
    with FileLock(cache_folder() / "mem0.lock"):
        if not installed.exists() or json.loads(installed.read_text()) != steps:
            print(f"Installing Mem0 in {folder}. This happens once.", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            for packages in steps:
                subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
            installed.write_text(json.dumps(steps))
    return python
