"""Schemathesis against a real server, with a project's key and then an organization's.

The two operations that take a webhook's address are left out, as the server would look up
generated names. tests/api/test_fuzzing.py covers them with a stub resolver.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from random import Random

from . import talk
from .promises import Plan, Promise
from .site import Site

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# With each one's share of the time. Keys come last, as a run may revoke the one that it calls with.
RUNS = (
    ("A project's routes", False, "^(?!/api/v1/(projects|keys))", 0.8),
    ("A project's keys", False, "^/api/v1/keys", 0.05),
    ("An organization's routes", True, "^/api/v1/projects(?!.*/keys)", 0.1),
    ("An organization's keys", True, "^/api/v1/projects.*/keys", 0.05),
)
TAKE_AN_ADDRESS = ("POST /api/v1/webhooks", "PATCH /api/v1/webhooks/{webhook_id}")


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site:
        (project,) = site.add_projects(1)
        chance = Random(0)
        with site.client(project.key) as api:
            said = [{"text": talk.message(chance)} for _ in range(100)]
            api.post("records", json={"records": said, "wait": True}).raise_for_status()
        for name, is_for_organization, paths, share in RUNS:
            key = site.organization_key if is_for_organization else project.key
            yield _fuzz(site, name, key, paths, max(1, round(share * plan.fuzz_seconds)))


def _fuzz(site: Site, name: str, key: str, paths: str, seconds: int) -> Promise:
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/schema"),
        *("--header", f"Authorization: Bearer {key}", "--checks", ",".join(CHECKS)),
        *("--max-time", str(seconds), "--suppress-health-check", "all", "--no-color"),
        *("--include-path-regex", paths, "--max-redirects", "0"),
        *(word for operation in TAKE_AN_ADDRESS for word in ("--exclude-name", operation)),
    ]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    counts = re.search(r"Tested: (\d+).*?(\d+) generated, ([^\n]+)", done.stdout, re.DOTALL)
    if done.returncode or not counts:
        print(done.stdout, done.stderr, file=sys.stderr)
    result = "{} operations, {} cases: {}".format(*counts.groups()) if counts else "did not run"
    return Promise(f"{name}: no 500 and no mismatch", result, bool(counts) and not done.returncode)
