"""REST calls to this server, written out for people to paste."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest


@dataclass(frozen=True, slots=True)
class Call:
    """A POST. With no `key`, the snippet reads one from the environment."""

    url: str
    body: dict[str, Any]
    key: str | None = None

    @classmethod
    def to(
        cls, request: HttpRequest, route: str, body: dict[str, Any], key: str | None = None
    ) -> "Call":
        return cls(request.build_absolute_uri(f"/api/v1/{route}"), body, key)

    def curl(self) -> str:
        parts = (
            f"curl {shlex.quote(self.url)}",
            f'-H "Authorization: Bearer {self.key or "$QUOTH_API_KEY"}"',
            '-H "Content-Type: application/json"',
            f"-d {shlex.quote(json.dumps(self.body, ensure_ascii=False))}",
        )
        return " \\\n  ".join(parts)

    def python(self) -> str:
        body = "".join(f"        {name!r}: {value!r},\n" for name, value in self.body.items())
        key = repr(self.key) if self.key else "os.environ['QUOTH_API_KEY']"
        return (
            "import os\n\nimport httpx\n\n"
            f"key = {key}\n"
            "reply = httpx.post(\n"
            f"    {self.url!r},\n"
            "    headers={'Authorization': f'Bearer {key}'},\n"
            f"    json={{\n{body}    }},\n"
            ")\n"
            "print(reply.raise_for_status().json())"
        )
