"""Today's Quoth or that of an earlier commit, so that one run can time both."""

import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tests.support.server import Server

from ..embedding_cache import cache_folder

RELEASED = "7cf3e0f"  # 0.1.0
ROOT = Path(__file__).parents[2]


@dataclass(frozen=True, slots=True)
class Version:
    name: str
    python: Path
    """Of an environment in which it is installed."""

    @classmethod
    def at(cls, commit: str) -> "Version":
        """It is installed once, outside the repository, with the libraries that it asks for."""
        sha = _output("git", "-C", ROOT, "rev-parse", "--verify", f"{commit}^{{commit}}")
        folder = cache_folder() / "versions" / sha
        python = Path(sysconfig.get_path("scripts", "venv", {"base": folder})) / "python"
        with FileLock(cache_folder() / "versions.lock"):
            if not (installed := folder / "installed").exists():
                print(f"Installing {commit} in {folder}. This happens once.", file=sys.stderr)
                _output(sys.executable, "-m", "venv", "--clear", folder)
                _output(python, "-m", "pip", "install", "--quiet", f"git+{ROOT.as_uri()}@{sha}")
                installed.touch()
        return cls(commit, python)

    @property
    def command(self) -> tuple[str, ...]:
        """Without -P, a run from the repository would import today's code."""
        return str(self.python), "-P", "-m", "quoth"

    def server(self, folder: Path, **settings: str) -> Server:
        """With default flags, and keywords only unless QUOTH_EMBEDDING_MODEL is given."""
        return Server(folder, command=self.command, **{"QUOTH_WORKERS": ""} | settings)


TODAY = Version("today", Path(sys.executable))


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
