"""The TypeScript package, packed and installed in an empty project as its users do it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import outside

PACKAGE = Path(__file__).parents[2] / "clients" / "typescript"
TOOLS = PACKAGE / "node_modules"

# What a program would import from a provider's package. It says back all that it is told.
ECHO = """
import { MockLanguageModelV4 } from "ai/test";
const end = { finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } };
const heard = ({ prompt }) => prompt.at(-1).content.map((part) => part.text).join("\\n");
export const openai = () => new MockLanguageModelV4({
  doGenerate: async (call) => ({ content: [{ type: "text", text: heard(call) }], ...end }),
  doStream: async (call) => ({
    stream: ReadableStream.from([
      { type: "text-start", id: "0" },
      { type: "text-delta", id: "0", delta: heard(call) },
      { type: "text-end", id: "0" },
      { type: "finish", ...end },
    ]),
  }),
});
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.installed = set()
        """The packages that installing the client brought."""

    def run(self, program, *arguments, cwd=None, **environment):
        done = subprocess.run(
            [outside.program(program), *map(str, arguments)],
            cwd=cwd or self.folder,
            env=os.environ | {"npm_config_update_notifier": "false"} | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def evaluate(self, code, **environment):
        return self.run("node", "--input-type=module", "-e", code, **environment)

    def install(self, source):
        """The build goes into a copy, since several test processes may be here at once."""
        shutil.copytree(PACKAGE, source, ignore=shutil.ignore_patterns("node_modules", "dist"))
        (source / "node_modules").symlink_to(TOOLS)
        (self.folder / "package.json").write_text('{"private": true, "type": "module"}')
        self.run("npm", "pack", "--pack-destination", self.folder, cwd=source)
        self.run("npm", "install", "--offline", "--no-audit", *self.folder.glob("*.tgz"))
        self.installed = {path.name for path in self.folder.glob("node_modules/[!.]*")}

    def add_ai_sdk(self):
        modules = self.folder / "node_modules"
        for name in ("ai", "ai-5", "ai-6"):
            (modules / name).symlink_to(TOOLS / name)
        (provider := modules / "@ai-sdk" / "openai").mkdir(parents=True)
        (provider / "package.json").write_text('{"type": "module", "exports": "./index.js"}')
        (provider / "index.js").write_text(ECHO)


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    outside.program("npm")
    if not TOOLS.exists():
        outside.missing("the TypeScript tools are not installed: run make typescript")
    project = Project(tmp_path_factory.mktemp("node"))
    project.install(tmp_path_factory.mktemp("package") / "source")
    project.add_ai_sdk()
    return project
