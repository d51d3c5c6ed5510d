"""The code commands as MCP tools. They run in `quoth mcp`, which has the checkout."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from mcp import types
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..bridge.server import LocalTool
from ..client.connection import Connection
from ..credentials import NoCredentials
from ..types.errors import QuothError
from . import brief, index, reports, team
from .change import Change
from .checkout import Checkout, rules_from
from .errors import CodeError
from .repository import Repository


def _as_list(value: Any) -> Any:
    """Some clients send an array as its JSON text."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if isinstance(decoded := json.loads(value), list):
            return decoded
    return [value]


Phrases = Annotated[list[str], BeforeValidator(_as_list)]


class Tool(BaseModel):
    """A subclass's name, docstring and fields are what the agent sees."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
    effect: ClassVar[Literal["reads", "adds", "destroys"]] = "reads"

    def run(self, checkout: Checkout) -> str:
        raise NotImplementedError


class Context(Tool):
    """Get the decisions to respect before you edit a file. With no file, the repository's."""

    file: str = ""
    token_budget: Annotated[int, Field(ge=0)] = 0

    def run(self, checkout: Checkout) -> str:
        budget = self.token_budget and max(self.token_budget, brief.FEWEST_TOKENS)
        return checkout.context(self.file, budget)


class Why(Tool):
    """Get the decisions on a symbol or file, past ones included, and its callers."""

    subject: str
    """A path, PATH::NAME, or a name."""

    def run(self, checkout: Checkout) -> str:
        return reports.why(checkout.why(self.subject))


class Check(Tool):
    """Check the staged changes, or a unified diff, against the decisions."""

    diff: str = ""
    judge: bool = False
    """Ask the project's model too."""

    def run(self, checkout: Checkout) -> str:
        repository, patch = checkout.repository, self.diff.encode(errors="replace")
        change = Change.saved(repository, patch) if patch else Change.staged(repository)
        return reports.check(checkout.guard(change).check(judge=self.judge))


class Review(Tool):
    """List the decisions that are stale, orphaned or in conflict."""

    def run(self, checkout: Checkout) -> str:
        return reports.review(checkout.review())


class Index(Tool):
    """Bring the index of symbols up to date. The other tools do so as they need."""

    def run(self, checkout: Checkout) -> str:
        with index.opened(checkout.repository) as opened:
            return str(opened.refresh())


class Decide(Tool):
    """Record a decision about some code, for the whole team."""

    effect = "adds"
    text: str
    anchor: str = ""
    """PATH::NAME, such as src/auth.py::Session.save."""
    rationale: str = ""
    forbid: Phrases = []
    """Phrases that no change may add."""
    require: Phrases = []
    """Phrases that no change may remove."""
    paths: Phrases = []
    """Globs of the files that those rules cover."""
    supersedes: str = ""
    """The id of a decision that the user wants replaced."""

    def run(self, checkout: Checkout) -> str:
        rules = rules_from(self.forbid, self.require, self.paths)
        made = checkout.decide(self.text, self.anchor, rules, self.rationale, self.supersedes)
        return reports.decided(made)


class Confirm(Tool):
    """Say that a decision still holds for its code as it is now, or for a new anchor."""

    effect = "adds"
    id: str
    anchor: str = ""

    def run(self, checkout: Checkout) -> str:
        return reports.changed("Confirmed", checkout.confirm(self.id, self.anchor))


class Retire(Tool):
    """End a decision. Only when the user says so."""

    effect = "destroys"
    id: str
    reason: str

    def run(self, checkout: Checkout) -> str:
        return reports.changed("Retired", checkout.retire(self.id, self.reason))


class Override(Tool):
    """Let one blocked change through. Only when the user says so, in their name. It is audited."""

    effect = "destroys"
    run_id: str
    by: str
    reason: str

    def run(self, checkout: Checkout) -> str:
        run = checkout.team("override", self.run_id, by=self.by, reason=self.reason)
        return reports.overridden(run)


def local_tools(folder: Path, workspace: str | None = None) -> list[LocalTool]:
    return [_served(tool, lambda: Repository(folder, workspace)) for tool in Tool.__subclasses__()]


def _served(tool: type[Tool], repository: Callable[[], Repository]) -> LocalTool:
    def run(given: dict[str, Any]) -> tuple[str, bool]:
        try:
            asked = tool.model_validate({k: v for k, v in given.items() if v is not None})
            with Connection(retries=1, agent="quoth-mcp") as connection:
                return asked.run(Checkout(repository(), team.over(connection))), False
        except ValidationError as error:
            fault = error.errors()[0]
            return f"invalid: {'.'.join(map(str, fault['loc']))}: {fault['msg']}", True
        except (QuothError, CodeError, NoCredentials) as error:
            return str(error), True

    async def call(given: dict[str, Any]) -> types.CallToolResult:
        text, failed = await asyncio.to_thread(run, given)
        content = [{"type": "text", "text": team.sendable(text)}]
        return types.CallToolResult.model_validate({"content": content, "isError": failed})

    return LocalTool(_listing(tool), call)


def _listing(tool: type[Tool]) -> types.Tool:
    schema, name = tool.model_json_schema(), tool.__name__.lower()
    for part in schema["properties"].values():
        del part["title"]
        part.pop("default", None)
    return types.Tool.model_validate(
        {
            "name": f"code_{name}",
            "title": f"Code {name}",
            "description": schema["description"],
            "inputSchema": {
                k: schema[k] for k in ("type", "properties", "required") if k in schema
            },
            "annotations": {
                "readOnlyHint": tool.effect == "reads",
                "destructiveHint": tool.effect == "destroys",
                "idempotentHint": True,
                "openWorldHint": False,
            },
        }
    )
