"""Schemathesis against a real server, with a project's key and then an organization's.

The two operations that take a webhook's address are left out, as the server would look up
generated names. tests/api/test_fuzzing.py covers them with a stub resolver.
"""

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
ORGANIZATION = "^/api/v1/projects"
TAKE_AN_ADDRESS = ("POST /api/v1/webhooks", "PATCH /api/v1/webhooks/{webhook_id}")


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site:
        (project,) = site.add_projects(1)
        chance = Random(0)
        with site.client(project.key) as api:
            said = [{"text": talk.message(chance)} for _ in range(100)]
            api.post("records", json={"records": said, "wait": True}).raise_for_status()
        # Changing the key that it calls with would leave the rest of the run nothing but 401s.
        yield _fuzz(site, "A project's routes", project.key, plan.fuzz_seconds, "--exclude")
        yield _fuzz(
            site, "An organization's", site.organization_key, plan.fuzz_seconds // 4, "--include"
        )


def _fuzz(site: Site, name: str, key: str, seconds: int, choice: str) -> Promise:
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/schema"),
        *("--header", f"Authorization: Bearer {key}", "--checks", ",".join(CHECKS)),
        *("--max-time", str(seconds), "--suppress-health-check", "all", "--no-color"),
        *(f"{choice}-path-regex", ORGANIZATION, "--max-redirects", "0"),
        *(word for operation in TAKE_AN_ADDRESS for word in ("--exclude-name", operation)),
    ]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    print(done.stdout, done.stderr, file=sys.stderr)
    return Promise(name, "", not done.returncode)
