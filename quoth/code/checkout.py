"""What a developer or an agent does with decisions. The command line and MCP both call this."""

import difflib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from . import brief, freshness, rules
from .change import Change
from .errors import CodeError, WrongUsage
from .guard import Guard
from .index import is_text
from .languages import LANGUAGES, language_of
from .outline import as_meant, outline_of
from .repository import Repository
from .survey import Explanation, Standings, surveyed
from .team import Decision, Rule, Team, sendable

SHORTEST_ID = 4
NAMES_IN_A_HINT = 8


def rules_from(forbid: Sequence[str], require: Sequence[str], paths: Sequence[str]) -> list[Rule]:
    phrases = [("forbid", one) for one in forbid] + [("require", one) for one in require]
    if paths and not phrases:
        raise WrongUsage(
            "A path says where rules apply, so it needs a phrase to forbid or require."
        )
    if not all(text.strip() for text in (*forbid, *require, *paths)):
        raise WrongUsage("A rule's phrase and path must not be empty.")
    found = [Rule(kind, phrase.strip(), list(paths)) for kind, phrase in phrases]
    try:
        for rule in found:
            rules.coverage(rule, [])
    except CodeError as error:
        raise WrongUsage(str(error)) from None
    return found


def _hint(name: str, fitting: list[str], names: list[str]) -> str:
    if close := fitting or difflib.get_close_matches(name, names):
        return f" Did you mean {' or '.join(close)}?"
    more = " and more" if names[NAMES_IN_A_HINT:] else ""
    return f" It has {', '.join(names[:NAMES_IN_A_HINT])}{more}." if names else ""


class Checkout:
    def __init__(self, repository: Repository, team: Team) -> None:
        self.repository, self.team = repository, team

    def decisions(self, *, history: bool = False) -> list[Decision]:
        names = self.repository.workspaces
        found = self.team("governing_decisions", workspaces=names, history=history)
        return [Decision.of(one) for one in found["results"]]

    def decide(
        self,
        text: str,
        anchor: str | None,
        rules: Sequence[Rule] = (),
        rationale: str | None = None,
        supersedes: str | None = None,
    ) -> dict[str, Any]:
        """One that supersedes another takes its anchor by default, but never its rules."""
        old = self.find(supersedes) if supersedes else None
        if not text.strip():
            raise WrongUsage("A decision needs some text.")
        if not (anchor or old):
            raise WrongUsage("A decision needs an anchor, such as src/auth.py::Session.save.")
        made: dict[str, Any] = self.team(
            "decide",
            text=text,
            rationale=rationale or None,
            workspace=self.repository.workspaces[0],
            anchor=self._anchor(anchor, old),
            rules=[asdict(rule) for rule in rules],
            supersedes=old and old.id,
            author=" ".join(sendable(self.repository.setting("user.name")).split())[:200] or None,
        )
        freshness.publish(self.repository, self.team, [Decision.of(made["decision"])])
        return made

    def confirm(self, id: str, anchor: str | None = None, reason: str | None = None) -> Decision:
        old = self.find(id)
        now = self._anchor(anchor, old)
        confirmed = Decision.of(self.team("confirm_decision", old.id, anchor=now, reason=reason))
        freshness.publish(self.repository, self.team, [confirmed])
        return confirmed

    def retire(self, id: str, reason: str) -> Decision:
        return Decision.of(self.team("retire_decision", self.find(id).id, reason=reason))

    def guard(self, change: Change) -> Guard:
        return Guard(change, self.team, self.decisions())

    def why(self, subject: str) -> Explanation:
        with surveyed(self.repository, self.decisions(history=True)) as survey:
            return survey.why(subject)

    def context(self, file: str | None, budget: int | None = None) -> str:
        """With no file, it is the repository's brief."""
        with surveyed(self.repository, self.decisions()) as survey:
            if not file:
                return brief.brief(survey.placed, budget or brief.BRIEF_TOKENS)
            about = survey.about_file(survey.file_to_edit(file))
        return brief.context(about, budget or brief.CONTEXT_TOKENS)

    def review(self) -> Standings:
        """Of the working tree. The team is told how things stand on the default branch."""
        decisions = self.decisions()
        freshness.publish(self.repository, self.team, decisions)
        with surveyed(self.repository, decisions) as survey:
            return survey.review()

    def find(self, id: str) -> Decision:
        """By its id, or the start of it."""
        found = [one for one in self.decisions(history=True) if one.id.startswith(id.lower())]
        if len(id) < SHORTEST_ID or len(found) > 1:
            raise WrongUsage(f"Give more of the decision's id than {id!r}.")
        if not found:
            raise WrongUsage(f"This repository has no decision {id}.")
        return found[0]

    def _anchor(self, typed: str | None, old: Decision | None) -> dict[str, Any]:
        """At the working tree's hash."""
        if old and not typed:
            with surveyed(self.repository, []) as survey:
                found = survey.tree.standing(old)
            if found.freshness == freshness.ORPHANED:
                raise WrongUsage(f"{found.place} is gone. Give the decision a new anchor.")
            paths, name = [found.path], found.anchor.symbol
        else:
            paths, name = self._split(typed or "")
        faults = []
        for path in paths:
            try:
                return self._symbol(path, name) | {"base_commit": self.repository.head}
            except WrongUsage as fault:
                faults.append(fault)
        raise faults[0]

    def _split(self, typed: str) -> tuple[list[str], str]:
        path, _, name = typed.partition("::")
        if not path or not name.strip():
            raise WrongUsage("An anchor is PATH::NAME, such as src/auth.py::Session.save.")
        if not (paths := self.repository.meanings(path)):
            raise WrongUsage(f"{path} is outside the repository.")
        return sorted(paths, key=lambda one: self.repository.read(one) is None), name.strip()

    def _symbol(self, path: str, name: str) -> dict[str, Any]:
        if (outline := outline_of(path, self.repository.read(path))) is None:
            if language_of(path):
                raise WrongUsage(f"There is no file {path} in the repository.")
            *others, last = sorted({language.name for language in LANGUAGES})
            raise WrongUsage(f"{path} is not a {', '.join(others)} or {last} file.")
        if not is_text(path):
            raise WrongUsage(f"The name of {path} is not UTF-8, so it cannot be an anchor.")
        symbols = outline.symbols
        name = name if name in symbols else as_meant(name)
        fitting = [name] if name in symbols else [n for n in symbols if n.endswith(f".{name}")]
        if len(fitting) != 1:
            raise WrongUsage(f"{path} has no symbol {name}.{_hint(name, fitting, list(symbols))}")
        return {"path": path, "symbol": fitting[0], "hash": symbols[fitting[0]].hash}
