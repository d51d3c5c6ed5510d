"""Read the tables in permissions/, and make their calls."""

import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template
from urllib.parse import quote

from django.http import QueryDict

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_ROW = re.compile(r"(\S+) +(\S+) +(\S+) +(\w+)(?: \+(\w+))? ?(.*)")


@dataclass(frozen=True)
class Row:
    section: str
    method: str
    path: str
    status: str
    preparation: str | None
    body: str
    cells: dict[str, str]
    others: str

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def verb(self):
        return "GET" if self.method == "HTMX" else self.method

    @property
    def is_json(self):
        return self.section.startswith(("/api/", "/mem0/", "/internal/"))

    def at(self, path):
        return replace(self, path=self.section + path)

    def allows(self, name):
        return self.cells.get(name, self.others) == "ok"

    def expected(self, name):
        return self.status if self.allows(name) else self.cells.get(name, self.others)

    def address(self, ids):
        return re.sub(r"\$(\w+)", lambda name: quote(ids[name[1]], safe=""), self.path)

    def send(self, client, ids, headers=()):
        """The reply, with all of its content in `body`."""
        address, body = self.address(ids), Template(self.body).substitute(ids)
        headers = dict(headers) | ({"HX-Request": "true"} if self.method == "HTMX" else {})
        if self.verb == "POST" and not self.is_json:
            reply = client.post(address, _form(body), headers=headers)
        else:
            reply = client.generic(self.verb, address, body, "application/json", headers=headers)
        reply.body = reply.getvalue().decode()
        return reply


def _form(body):
    fields = QueryDict(body).dict()
    if "file" in fields:
        fields["file"] = io.BytesIO(fields["file"].encode())
    return fields


def _read(lines):
    for line in lines:
        match line.partition("#")[0].split():
            case []:
                pass
            case ["at", section, others]:
                pass
            case ["who", *columns]:
                rules = {}
            case ["rule", name, *cells]:
                rules[name] = dict(zip(columns, cells, strict=True))
            case _:
                rule, methods, path, *call = _ROW.fullmatch(line).groups()
                whole = path if path.startswith("/") else section + path
                for method in METHODS if methods == "*" else methods.split(","):
                    yield Row(section, method, whole, *call, rules[rule], others)


_FILES = sorted(Path(__file__).with_name("permissions").glob("*.txt"))
ROWS = [row for file in _FILES for row in _read(file.read_text().splitlines())]
