"""How decisions stand in the working tree, and what they have to do with a symbol or a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from ..types.anchors import Anchor
from . import index as indexing
from . import rules
from .callers import Callers, CallSite
from .diffs import lines_of
from .errors import WrongUsage
from .freshness import FRESH, ORPHANED, STALE, Standing, Tree
from .index import CodeIndex, Definition
from .outline import as_meant
from .repository import Repository
from .team import Decision, Rule

MOST_SYMBOLS = 20


@dataclass(frozen=True, slots=True)
class Placed:
    decision: Decision
    standing: Standing

    @property
    def mark(self) -> str:
        """Its freshness, unless it is no longer in force."""
        return self.standing.freshness if self.is_active else self.decision.status

    @property
    def is_active(self) -> bool:
        return self.decision.status == "active"

    def covers(self, rule: Rule, path: str) -> bool:
        return rules.coverage(rule, [self.standing.path])(path)


@dataclass(frozen=True, slots=True)
class Explanation:
    subject: str
    symbols: list[Definition]
    decisions: list[Placed]
    rules_from: list[Placed]
    """Decisions that are anchored elsewhere, and have a rule that applies here."""
    callers: list[CallSite]


@dataclass(frozen=True, slots=True)
class Contradiction:
    decisions: list[str]
    detail: str


@dataclass(frozen=True, slots=True)
class Standings:
    fresh: int
    stale: list[Placed]
    orphaned: list[Placed]
    conflicts: list[Contradiction]


@contextmanager
def surveyed(repository: Repository, decisions: list[Decision]) -> Iterator["Survey"]:
    with indexing.opened(repository) as index:
        index.refresh()
        yield Survey(repository, index, decisions)


class Survey:
    def __init__(self, repository: Repository, index: CodeIndex, decisions: list[Decision]) -> None:
        def search(anchor: Anchor) -> list[str]:
            return [one.path for one in index.named(anchor.symbol) if one.hash == anchor.hash]

        self._repository, self._index, self._decisions = repository, index, decisions
        self.tree = Tree(repository, repository.read, search)

    @cached_property
    def placed(self) -> list[Placed]:
        """Those in force come first, and among them the fresh and then the newest."""
        found = [Placed(one, self.tree.standing(one)) for one in reversed(self._decisions)]
        return sorted(found, key=lambda one: (not one.is_active, one.mark != FRESH))

    def why(self, typed: str) -> Explanation:
        """It takes a file, `PATH::NAME`, or a name."""
        if file := self._file(typed):
            return self.about_file(file)
        path, _, name = typed.partition("::")
        if not name or not {".", "/"} & set(path):  # As `Session::save`.
            path, name = "", typed
        elif not (path := self._file(path) or ""):
            raise WrongUsage(f"There is no file {typed.partition('::')[0]} in the repository.")
        name = name if self._index.named(name) else as_meant(name)
        symbols = [one for one in self._index.named(name) if path in ("", one.path)]
        if not symbols and "." in name:  # It may start with its module, as `auth.sign` does.
            module, _, inner = name.partition(".")
            found = self._index.named(inner) if not path else []
            symbols = [one for one in found if module in re.split("[/.]", one.path)]
        named = {(one.path, one.name) for one in symbols}
        own = [
            one
            for one in self.placed
            if any(_nested(one.standing, *symbol) for symbol in named)
            or (f".{one.standing.anchor.symbol}".endswith(f".{name}") and one.mark != FRESH)
            if path in ("", one.standing.path)
        ]
        if not symbols and not own:
            raise WrongUsage(f"No file or symbol is named {typed}.")
        rest = self._ruling({one.path for one in symbols}, own)
        return Explanation(typed, symbols, own, rest, self._callers(symbols[:MOST_SYMBOLS]))

    def about_file(self, path: str) -> Explanation:
        own = [one for one in self.placed if one.standing.path == path]
        symbols = self._index.defined_in(path)
        outside = [caller for caller in self._callers(symbols) if caller.path != path]
        return Explanation(path, symbols, own, self._ruling({path}, own), outside)

    def file_to_edit(self, typed: str) -> str:
        """It need not exist yet."""
        if not (paths := self._repository.meanings(typed)):
            raise WrongUsage(f"{typed} is not a file inside the repository.")
        return self._file(typed) or paths[0]

    def review(self) -> Standings:
        active = [one for one in self.placed if one.is_active]
        fresh, stale, orphaned = (
            [one for one in active if one.mark == mark] for mark in (FRESH, STALE, ORPHANED)
        )
        conflicts = [*self._opposed(active), *(c for one in active for c in self._broken(one))]
        return Standings(len(fresh), stale, orphaned, conflicts)

    def _file(self, typed: str) -> str | None:
        anchored = {one.standing.path for one in self.placed}
        paths = self._repository.meanings(typed)
        return next((p for p in paths if p in anchored or self.tree.read(p) is not None), None)

    def _ruling(self, paths: set[str], but: list[Placed]) -> list[Placed]:
        """Each with only those of its rules that apply."""
        found = []
        for one in (one for one in self.placed if one.is_active and one not in but):
            if own := [r for r in one.decision.rules if any(one.covers(r, p) for p in paths)]:
                found.append(Placed(replace(one.decision, rules=own), one.standing))
        return found

    def _callers(self, symbols: list[Definition]) -> list[CallSite]:
        callers = Callers(self._index, self._repository)
        found = (caller for symbol in symbols for caller in callers.of(symbol))
        return sorted(found, key=lambda caller: not caller.certain)

    def _opposed(self, active: list[Placed]) -> Iterator[Contradiction]:
        """One rule requires what another forbids, in some file that both cover."""
        every = [(one, rule) for one in active for rule in one.decision.rules]
        requiring = [(one, rule) for one, rule in every if rule.kind == "require"]
        forbidding = [(one, rule) for one, rule in every if rule.kind == "forbid"]
        files = cache(self._repository.files)
        for (asks, required), (bars, forbidden) in product(requiring, forbidding):
            if rules.pattern(forbidden).search(required.phrase):
                here = rules.coverage(required, [asks.standing.path])
                there = rules.coverage(forbidden, [bars.standing.path])
                if path := next((p for p in files() if here(p) and there(p)), ""):
                    first, second = asks.decision, bars.decision
                    detail = (
                        f'{first.short_id} requires "{required.phrase}" and {second.short_id} '
                        f'forbids "{forbidden.phrase}", both in {path}.'
                    )
                    yield Contradiction([first.id, second.id], detail)

    def _broken(self, one: Placed) -> Iterator[Contradiction]:
        """The anchored code itself goes against a rule, as it may after an override."""
        path, decision = one.standing.path, one.decision
        if (symbol := self.tree.symbol(path, one.standing.anchor.symbol)) is None:
            return
        lines = lines_of(self.tree.read(path) or b"")
        own = [line for first, last in symbol.spans for line in lines[first - 1 : last]]
        for rule in (rule for rule in decision.rules if one.covers(rule, path)):
            holds, said = rules.pattern(rule).search, f"{decision.short_id} {rule}"
            if rule.kind == "require" and not any(map(holds, lines)):
                yield Contradiction([decision.id], f"{said}, but {path} lacks it.")
            elif rule.kind == "forbid" and any(map(holds, own)):
                yield Contradiction([decision.id], f"{said}, but {one.standing.place} has it.")


def _nested(standing: Standing, path: str, name: str) -> bool:
    """A decision on a class bears on its methods, and the other way round."""
    inner, outer = sorted([f"{standing.anchor.symbol}.", f"{name}."], key=len, reverse=True)
    return standing.path == path and inner.startswith(outer)
