"""Run an example as it is written, but with a fake model that repeats what it is shown."""

import re
from importlib import import_module

from tests.support import outside

MODULES = {"openai_agents": "agents", "pydantic_ai": "pydantic_ai", "langchain": "langchain"}
PATIENT = 60  # The machine may be busy, and these tests are not about time.


def driver(framework):
    outside.package(MODULES[framework])
    return import_module(f"tests.frameworks.drive_{framework}")


def printed_by(code, user="ana"):
    framework = re.search(r"quoth\.frameworks\.(\w+)", code)[1]
    code = re.sub(r'"(openai:)?gpt-5"', "model", code)
    code = code.replace('user_id="ana"', f"user_id={user!r}, timeout={PATIENT}")
    printed = []
    exec(code, {"model": driver(framework).parrot(), "print": printed.append})
    return printed[0]
