"""The decisions that the team shares, and the way to the server that keeps them."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from ..client.calls import Call, segment
from ..types.anchors import Anchor

if TYPE_CHECKING:
    from ..client.connection import Connection

Team = Callable[..., Any]
"""Takes the name of one of `Memory`'s methods and its arguments, and gives the result as JSON."""

SHORT_ID = 8

_ROUTES = {
    "decide": "decisions",
    "confirm_decision": "decisions/{}/confirm",
    "retire_decision": "decisions/{}/retire",
    "governing_decisions": "lookup",
    "report_freshness": "freshness",
    "guard": "runs",
    "override": "runs/{}/override",
    "judge": "judgements",
}


def over(connection: "Connection") -> Team:
    def ask(verb: str, /, *ids: str, **body: Any) -> Any:
        route = _ROUTES[verb].format(*map(segment, ids))
        return connection.send(Call.post(f"code/{route}", body))

    return ask


def within(memory: Any) -> Team:
    """A `quoth.Memory` in this process, in place of a server."""

    def plain(value: Any) -> Any:
        return value.model_dump() if hasattr(value, "model_dump") else str(value)

    def ask(verb: str, /, *ids: str, **body: Any) -> Any:
        return json.loads(json.dumps(asdict(getattr(memory, verb)(*ids, **body)), default=plain))

    return ask


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str
    phrase: str
    paths: list[str]

    def __str__(self) -> str:
        where = f" in {' '.join(self.paths)}" if self.paths else ""
        return f'{self.kind}s "{self.phrase}"{where}'


@dataclass(frozen=True, slots=True)
class Decision:
    """What a checkout uses of one. The full result needs pydantic, which is slow to load."""

    id: str
    text: str
    rationale: str | None
    status: str
    freshness: str
    """On the default branch."""
    checked: dict[str, Any] | None
    anchor: Anchor
    earlier_anchor: Anchor | None
    rules: list[Rule]
    superseded_by: str | None
    shared: bool

    @classmethod
    def of(cls, data: dict[str, Any]) -> Self:
        parts = {"rules": [_known(Rule, rule) for rule in data["rules"]]}
        anchors = {name: data[name] for name in ("anchor", "earlier_anchor")}
        parts |= {name: anchor and _known(Anchor, anchor) for name, anchor in anchors.items()}
        decision: Self = _known(cls, data | parts)
        return decision

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def anchors(self) -> list[Anchor]:
        return [self.anchor, self.earlier_anchor] if self.earlier_anchor else [self.anchor]


def sendable(text: str) -> str:
    """Names and lines that are not UTF-8 get escapes in place of their stray bytes."""
    plain = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return plain.replace("\0", "\\0")


def _known(kind: Any, data: dict[str, Any]) -> Any:
    """A later server may send more."""
    return kind(**{field.name: data[field.name] for field in fields(kind)})
