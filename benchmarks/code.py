"""What `quoth code` costs: indexing the installed Django, and a check in two sizes of repository.

    python -m benchmarks.code [--rounds 5] [--copies 5] [--package django]

Each figure is the whole command's wall time, start-up included, against a real server.
"""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.server import Server

SYMBOL = "def login(request):\n    return verify(request)\n"
DECISIONS = 5


class Project:
    def __init__(self, folder: Path, server: Server, key: str, sources: list[Path]) -> None:
        self.folder, self._server, self._key = folder, server, key
        folder.mkdir()
        for number, source in enumerate(sources):
            skipped = shutil.ignore_patterns("__pycache__", "locale")
            shutil.copytree(source, folder / f"part{number}" / source.name, ignore=skipped)
        for number in range(DECISIONS):
            (folder / f"auth{number}.py").write_text(SYMBOL)
        self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "-m", "Start")

    def git(self, *arguments: str) -> str:
        identity = ("-c", "user.name=Ana", "-c", "user.email=ana@example.com")
        return subprocess.check_output(
            ["git", *identity, "-c", "gc.auto=0", *arguments],
            cwd=self.folder,
            env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull},
            text=True,
        )

    def timed(self, *arguments: str, status: int = 0, says: str = "") -> float:
        began = time.perf_counter()
        done = self._server.run(
            "code", *arguments, cwd=self.folder, QUOTH_URL=self._server.url, QUOTH_API_KEY=self._key
        )
        if done.returncode != status or says not in done.stdout:
            raise SystemExit(f"quoth code {arguments[0]} went wrong: {done.stdout}{done.stderr}")
        return time.perf_counter() - began

    def stage_a_violation(self) -> None:
        """Two files and about forty lines, under five decisions."""
        for number in range(DECISIONS):
            rule = ("--forbid", f"store{number}")
            self.timed("decide", "Stateless.", "--anchor", f"auth{number}.py::login", *rule)
        self.git("commit", "--allow-empty", "-m", "Later")
        (self.folder / "auth0.py").write_text(f"import store0\n{SYMBOL}")
        (self.folder / "new.py").write_text("".join(f"x{n} = {n}\n" for n in range(40)))
        self.git("add", "auth0.py", "new.py")


def indexing(project: Project, rounds: int) -> None:
    first = project.timed("index")
    files = sorted(project.folder.glob("part0/**/*.py"), key=lambda file: file.stat().st_size)
    edited, again = files[len(files) * 9 // 10], []
    for number in range(rounds):
        with edited.open("a") as file:
            file.write(f"\nadded{number} = 1\n")
        time.sleep(0.1)
        again.append(project.timed("index", says="(1 parsed"))
    later = statistics.median(again)
    print(f"First index, {len(files):,} Python files: {first:.2f} s")
    print(f"After one edit: {later:.2f} s, which is {later / first:.3f} of that")


def checking(projects: list[Project], rounds: int) -> None:
    for project in projects:
        project.stage_a_violation()
    turns = [[p.timed("check", "--staged", status=3) for p in projects] for _ in range(rounds)]
    medians = [statistics.median(times) for times in zip(*turns, strict=True)]
    for project, seconds in zip(projects, medians, strict=True):
        files = project.git("ls-files").count("\n")
        print(f"Check in {files:,} files: {seconds:.2f} s, {seconds / medians[0]:.2f} of the first")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--copies", type=int, default=5, help="of it, in the largest repository")
    parser.add_argument("--package", default="django")
    options = parser.parse_args()
    if not (spec := importlib.util.find_spec(options.package)) or not spec.origin:
        raise SystemExit(f"{options.package} is not installed.")
    source = Path(spec.origin).parent
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "server")) as server:
        _, key = server.create_project("Code")
        projects = [
            Project(Path(scratch, f"repository{number}"), server, key, [source] * copies)
            for number, copies in enumerate([0, 1, options.copies])
        ]
        indexing(projects[1], options.rounds)
        checking(projects, options.rounds)


if __name__ == "__main__":
    main()
