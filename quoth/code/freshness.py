"""Whether a decision's code is still there and still the same, in one state of a repository."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any, Self

from ..types.anchors import Anchor
from ..types.errors import Forbidden
from .languages import SUFFIXES
from .outline import Outline, Symbol, last_word, outline_of
from .repository import Repository, Tip
from .team import Decision, Team, sendable

FRESH, STALE, ORPHANED = "fresh", "stale", "orphaned"
SIGHTINGS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Standing:
    freshness: str
    anchor: Anchor
    """The one of the decision's anchors that it rests on."""
    path: str
    """Where the symbol is, or was."""

    @property
    def place(self) -> str:
        return f"{self.path}::{self.anchor.symbol}"


class Tree:
    """One state of the code. It reads only the files that it is asked about."""

    def __init__(
        self,
        repository: Repository,
        read: Callable[[str], bytes | None],
        search: Callable[[Anchor], list[str]],
    ) -> None:
        self._repository, self._search = repository, search
        self.read = read
        self.outline: Callable[[str], Outline | None] = cache(lambda p: outline_of(p, read(p)))

    @classmethod
    def at(
        cls,
        repository: Repository,
        commit: str | None,
        read: Callable[[str], bytes | None] | None = None,
    ) -> Self:
        def search(anchor: Anchor) -> list[str]:
            globs = [f":(icase)*.{suffix}" for suffix in SUFFIXES]
            word = last_word(anchor.symbol)
            return repository.files_holding(word, commit, globs) if commit else []

        return cls(repository, read or partial(repository.read, commit=commit), search)

    def symbol(self, path: str, name: str) -> Symbol | None:
        outline = self.outline(path)
        return outline.symbols.get(name) if outline else None

    def standing(self, decision: Decision, *, follow: bool = True) -> Standing:
        """With `follow`, a symbol that is gone is looked for in every other file."""
        changed = []
        for anchor in decision.anchors:
            if symbol := self.symbol(anchor.path, anchor.symbol):
                if symbol.hash == anchor.hash:
                    return Standing(FRESH, anchor, anchor.path)
                changed.append(anchor)
        for anchor in decision.anchors:
            if follow and anchor not in changed and (path := self._moved_to(anchor)):
                return Standing(FRESH, anchor, path)
        anchor = changed[0] if changed else decision.anchor
        return Standing(STALE if changed else ORPHANED, anchor, anchor.path)

    def holds(self, path: str, anchor: Anchor) -> bool:
        symbol = self.symbol(path, anchor.symbol)
        return symbol is not None and symbol.hash == anchor.hash

    def _moved_to(self, anchor: Anchor) -> str | None:
        """A twin that stood beside it when the decision was made is not it."""
        then = Tree.at(self._repository, anchor.base_commit) if anchor.base_commit else None
        for path in self._search(anchor):
            if self.holds(path, anchor) and not (
                then and then.holds(path, anchor) and then.holds(anchor.path, anchor)
            ):
                return path
        return None


def publish(
    repository: Repository, team: Team, decisions: list[Decision], *, thorough: bool = True
) -> None:
    """Tell the team how decisions stand on the default branch, and never on any other.

    Unless it is `thorough`, the repository is searched only for a symbol that has just gone.
    """
    if not decisions or (tip := repository.default_tip()) is None:
        return
    tree, sightings = Tree.at(repository, tip.commit), []
    for decision in decisions:
        # What was foretold of a commit is not so if that commit was never made.
        doubted = thorough and decision.freshness != FRESH
        if decision.status != "active" or not _is_news(repository, tip, decision.checked, doubted):
            continue
        is_due = _should_have_landed(repository, tip, decision)
        follow = thorough or (is_due and decision.freshness != ORPHANED)
        found = tree.standing(decision, follow=follow)
        if found.freshness == ORPHANED and not follow:
            continue
        if found.freshness == FRESH or is_due:
            sightings.append((decision, found))
    _report(team, tip, sightings)


def foretell(repository: Repository, team: Team, coming: list[tuple[Decision, Standing]]) -> None:
    """Tell the team what a commit that is being made will do, if it is on the default branch."""
    tip = repository.default_tip()
    if tip and tip.branch == repository.branch:
        _report(team, tip, coming)


def _report(team: Team, tip: Tip, standings: list[tuple[Decision, Standing]]) -> None:
    sightings = [
        {
            "decision_id": decision.id,
            "anchor_hash": decision.anchor.hash,
            "freshness": found.freshness,
            "path": sendable(found.path),
            "landed": found.freshness == FRESH and found.anchor is decision.anchor,
        }
        for decision, found in standings
    ]
    where = {"branch": sendable(tip.branch), "commit": tip.commit, "committed_at": tip.committed_at}
    with suppress(Forbidden):  # A key that can only read has nothing to tell.
        for at in range(0, len(sightings), SIGHTINGS_AT_ONCE):
            team("report_freshness", **where, sightings=sightings[at : at + SIGHTINGS_AT_ONCE])


def _is_news(repository: Repository, tip: Tip, last: dict[str, Any] | None, again: bool) -> bool:
    """A checkout that has not fetched lately must not put the team's view back."""
    if not last or not last["commit"]:
        return True
    if last["commit"] == tip.commit:
        return again
    if repository.commit(last["commit"]):
        return not repository.descends(last["commit"], tip.commit)
    return tip.committed_at > datetime.fromisoformat(last["committed_at"])


def _should_have_landed(repository: Repository, tip: Tip, decision: Decision) -> bool:
    """Code that has yet to be merged is not on the default branch, and that is no fault."""
    if any(anchor.landed for anchor in decision.anchors):
        return True
    made_on = decision.anchor.base_commit
    return made_on is None or (made_on != tip.commit and repository.descends(tip.commit, made_on))
