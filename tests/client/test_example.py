import re
import subprocess
import sys
from pathlib import Path

from tests.support import outside

ROOT = Path(__file__).parents[2]
EXAMPLE, MANUAL = ROOT / "examples" / "support_assistant.py", ROOT / "docs" / "python.md"


def test_the_support_assistant_keeps_customers_apart_however_often_it_runs(server):
    _, key = server.create_project("Example")  # Its shared pages would reach other tests' users.
    environment = server.environment | {"QUOTH_URL": server.url, "QUOTH_API_KEY": key}
    for _ in range(2):
        printed = subprocess.check_output([sys.executable, EXAMPLE], env=environment, text=True)
        lines = printed.splitlines()
        first = dict(zip(lines[0:6:2], lines[1:6:2], strict=True))
        for customer, bike in ("ana", "Comet"), ("ben", "Heron"), ("chi", "Wren"):
            assert bike in first[f"demo-{customer}: Which bike is mine?"]
        assert "two years" in lines[7]
        assert lines[8] == "Erased demo-ben's 3 records."
        assert lines[10] == "  I have nothing on file about that."


def test_the_manuals_examples_run(server, key):
    environment = server.environment | {"QUOTH_URL": server.url, "QUOTH_API_KEY": key}
    programs = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    outside.package("langgraph")
    command = [sys.executable, "-c", "\n".join(programs)]
    printed = subprocess.check_output(command, env=environment, text=True)
    for said in "I moved to Porto", "user My bike is the Comet 3.", "allergic to walnuts":
        assert said in printed
