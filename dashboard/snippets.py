"""REST calls to this server, written out for people to paste."""

import json
import shlex
from dataclasses import dataclass
from typing import Any, Self

from django.http import HttpRequest

from accounts.mail import origin

USER = "ana"
FIRST_RECORD = {"user_id": USER, "speaker": "Ana", "text": "I moved to Porto last week."}
FIRST_QUESTION = {"user_id": USER, "query": "Where did Ana move?"}


@dataclass(frozen=True, slots=True)
class Call:
    """A POST, which reads its key from the environment."""

    url: str
    body: dict[str, Any]

    @classmethod
    def to(cls, request: HttpRequest, route: str, body: dict[str, Any]) -> Self:
        return cls(f"{origin(request)}/api/v1/{route}", body)

    def curl(self, key: str | None = None) -> str:
        """With a `key`, that one is written in."""
        parts = (
            f"curl {shlex.quote(self.url)}",
            f'-H "Authorization: Bearer {key or "$QUOTH_API_KEY"}"',
            '-H "Content-Type: application/json"',
            f"-d {shlex.quote(json.dumps(self.body, ensure_ascii=False))}",
        )
        return " \\\n  ".join(parts)

    def python(self) -> str:
        body = "".join(f"        {name!r}: {value!r},\n" for name, value in self.body.items())
        return (
            "import os\n\nimport httpx\n\n"
            "key = os.environ['QUOTH_API_KEY']\n"
            "reply = httpx.post(\n"
            f"    {self.url!r},\n"
            "    headers={'Authorization': f'Bearer {key}'},\n"
            f"    json={{\n{body}    }},\n"
            ")\n"
            "print(reply.raise_for_status().json())"
        )
