"""Mem0's unmodified clients, each in a process of its own, called as if they were here."""

import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic.alias_generators import to_camel, to_snake

from tests.support import outside

HERE = Path(__file__).parent


class Refused(Exception):
    """Its text starts with the name of the client's own exception."""


def interpreter(language):
    """The Python or Node that has Mem0's client. Node finds it from `HERE`."""
    python, package = HERE / ".venv/bin/python", HERE / "node_modules/mem0ai"
    if not (python if language == "python" else package).exists():
        outside.missing(f"Mem0's {language} client is not installed: run tests/mem0/install")
    return python if language == "python" else outside.program("node")


@contextmanager
def driver(language, home):
    script = "drive_python.py" if language == "python" else "drive_npm.js"
    command = [interpreter(language), HERE / script]
    switches = {"MEM0_TELEMETRY": "false", "MEM0_DIR": str(home), "no_proxy": "*"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | switches, text=True, **pipes) as process:
        yield process
        process.terminate()


@dataclass
class Client:
    """Takes Python's names. For npm they are put in its case, unless the call is `as_typed`."""

    process: subprocess.Popen
    kind: str
    host: str
    key: str

    def __getattr__(self, method):
        return partial(self._call, method)

    def as_typed(self, method, *arguments, **options):
        call = {"method": method, "arguments": arguments, "options": options}
        call |= {"kind": self.kind, "host": self.host, "key": self.key}
        print(json.dumps(call), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["reply"]

    def _call(self, method, *arguments, **options):
        if self.kind != "npm":
            return self.as_typed(method, *arguments, **options)
        arguments, options = recased([arguments, options], to_camel)
        return recased(self.as_typed(to_camel(method), *arguments, **options), to_snake)


def recased(value, case):
    if isinstance(value, list | tuple):
        return [recased(item, case) for item in value]
    if isinstance(value, dict):
        return {
            case(name): item if name in ("filters", "metadata") else recased(item, case)
            for name, item in value.items()
        }
    return value
