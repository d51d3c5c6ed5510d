"""Who calls a symbol, found by following names through imports. No types are inferred."""

import posixpath
from dataclasses import dataclass
from functools import cache

from .index import CodeIndex, Definition
from .languages import SUFFIXES
from .languages.table import EVERYTHING, ImportedName, Language
from .modules import ModuleMap, Target
from .outline import SELF, last_word
from .repository import Repository

DEEPEST = 10  # Imports that pass a name along.
_OWN = (SELF, "Self", "cls", "this")


@dataclass(frozen=True, slots=True)
class CallSite:
    path: str
    line: int
    name: str
    """Empty at the top of a file."""
    calls: str
    defined_in: str
    certain: bool
    """False for a method called on something of unknown type, in a file that imports its class."""


class Callers:
    def __init__(self, index: CodeIndex, repository: Repository) -> None:
        self._index, paths = index, index.paths()
        self._kinds = cache(lambda path: {one.name: one.kind for one in index.defined_in(path)})
        self._imports = cache(self._imports_of)
        self._resolve = cache(self._follow)
        self._knows = cache(self._can_name)
        self._modules = cache(lambda table: ModuleMap(table, paths, repository))

    def of(self, symbol: Definition) -> list[CallSite]:
        """The certain ones come first."""
        language, owner = _language(symbol.path), symbol.name.rpartition(".")[0]
        is_member = bool(owner) and self._kinds(symbol.path).get(owner) != "module"
        words = {last_word(symbol.name)}
        for _ in range(0 if is_member else 2):  # Exported under one name, imported under another.
            words |= {alias for word in words for alias in self._index.aliases(word)}
        home = self._resolve(symbol.path, owner) if is_member else None
        may_be_inherited = "class" in language.open_scopes
        found = []
        for path, call in (each for word in words for each in self._index.calls_to(word)):
            if _language(path).modules is not language.modules:
                continue
            if target := self._target(path, call.caller, call.callee):
                is_certain = target == (symbol.path, symbol.name) or _is_twin(target, symbol, path)
            else:  # A method may stand in another file than its type.
                is_certain = bool(home) and self._receiver(path, call.caller, call.callee) == home
            may_be = is_member and not target and ("." in call.callee or may_be_inherited)
            if is_certain or (may_be and self._may_reach(path, symbol)):
                place = (path, call.line, call.caller)
                found.append(CallSite(*place, symbol.name, symbol.path, is_certain))
        return sorted(set(found), key=lambda one: (not one.certain, one.path, one.line))

    def _target(self, path: str, caller: str, callee: str) -> Target | None:
        first, _, rest = callee.partition(".")
        is_own, kinds, scope = first in _OWN and bool(rest), self._kinds(path), caller
        while scope:
            name = f"{scope}.{rest if is_own else callee}"
            is_open = is_own or scope == caller or kinds.get(scope) in _language(path).open_scopes
            if is_open and name in kinds and not _is_constructor(name, kinds):
                return path, name
            scope = scope.rpartition(".")[0]
        return None if is_own or not first else self._resolve(path, callee)

    def _receiver(self, path: str, caller: str, callee: str) -> Target | None:
        """The type that a method is called on, where the call names it or is inside it."""
        receiver = callee.rpartition(".")[0]
        if receiver in _OWN:
            receiver = caller.rpartition(".")[0]
        return self._target(path, caller, receiver)

    def _follow(self, path: str, name: str, depth: int = 0, *, wild: bool = True) -> Target | None:
        """Without `wild`, the name came from one of this file's wildcards, and takes no other."""
        if name in self._kinds(path):
            return path, name
        table = _language(path).modules
        if depth >= DEEPEST or (depth and table.is_folder):
            return None
        for one in self._imports(path):
            is_wild = one.alias == EVERYTHING
            if not (is_wild or f"{name}.".startswith(f"{one.alias}.")):
                continue
            rest = name if is_wild else name[len(one.alias) + 1 :]
            wanted = ".".join(filter(None, [one.name, rest]))
            if one.module:
                places = self._modules(table).places(path, one.module, wanted)
                found = (self._resolve(file, inner, depth + 1) for file, inner in places)
                if target := next(filter(None, found), None):
                    return target
            elif (wild or not is_wild) and (
                target := self._resolve(path, wanted, depth + 1, wild=wild and not is_wild)
            ):
                return target
            if table.is_folder and not is_wild:  # It hides whatever else has the name.
                return None
        return None

    def _imports_of(self, path: str) -> list[ImportedName]:
        """What is imported by name comes before what a wildcard brings."""
        every = [*self._index.imports_of(path), *_language(path).modules.implied]
        return sorted(every, key=lambda one: one.alias == EVERYTHING)

    def _may_reach(self, path: str, symbol: Definition) -> bool:
        owner = symbol.name.partition(".")[0]
        home = self._resolve(symbol.path, owner)
        return path == symbol.path or bool(home and self._knows(path, home))

    def _can_name(self, path: str, owner: Target) -> bool:
        """The file defines the class, or imports it or its module."""
        name = owner[1]
        names = (n for one in self._imports(path) for n in (one.alias, f"{one.alias}.{name}"))
        return any(self._resolve(path, n) == owner for n in (name, *names) if EVERYTHING not in n)


def _language(path: str) -> Language:
    return SUFFIXES[path.rpartition(".")[2].lower()]


def _is_constructor(name: str, kinds: dict[str, str]) -> bool:
    """One that has its class's name. A call of that name is listed under the class."""
    owner, _, word = name.rpartition(".")
    return kinds.get(owner) == "class" and word == last_word(owner)


def _is_twin(target: Target, symbol: Definition, caller: str) -> bool:
    """A folder may define a name once for each system, and the build picks one."""
    path, name = target
    is_beside = posixpath.dirname(path) == posixpath.dirname(symbol.path)
    return (
        _language(path).modules.is_folder and is_beside and name == symbol.name and path != caller
    )
