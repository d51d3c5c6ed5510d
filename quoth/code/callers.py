"""Who calls a symbol, found by following names through imports. No types are inferred."""

import posixpath
from dataclasses import dataclass
from functools import cache

from .index import CodeIndex, Definition
from .outline import EVERYTHING, last_word
from .syntax import PYTHON, SUFFIXES, language_of

DEEPEST = 6  # Modules that pass a name along.
_SCRIPTS = [f".{suffix}" for suffix, language in SUFFIXES.items() if language != PYTHON]

Target = tuple[str, str]  # A path, and a qualified name in it.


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
    def __init__(self, index: CodeIndex) -> None:
        self._index, self._paths = index, set(index.paths())
        self._names = cache(lambda path: {one.name for one in index.defined_in(path)})
        self._imports = cache(index.imports_of)
        self._resolve = cache(self._follow)
        self._modules = self._python_modules()

    def of(self, symbol: Definition) -> list[CallSite]:
        """The certain ones come first."""
        words, is_member = {last_word(symbol.name)}, "." in symbol.name
        for _ in range(0 if is_member else 2):  # Exported under one name, imported under another.
            words |= {alias for word in words for alias in self._index.aliases(word)}
        found = []
        for path, call in (each for word in words for each in self._index.calls_to(word)):
            target = self._target(path, call.caller, call.callee)
            is_certain = target == (symbol.path, symbol.name)
            may_be = is_member and not target and "." in call.callee and self._knows(path, symbol)
            if is_certain or may_be:
                place = (path, call.line, call.caller)
                found.append(CallSite(*place, symbol.name, symbol.path, is_certain))
        return sorted(set(found), key=lambda one: (not one.certain, one.path, one.line))

    def _target(self, path: str, caller: str, callee: str) -> Target | None:
        first, _, rest = callee.partition(".")
        is_own = first in ("self", "cls", "this")
        scope = caller
        while scope:
            name = f"{scope}.{rest if is_own else callee}"
            if name in self._names(path) and (is_own or scope == caller):
                return path, name
            scope = scope.rpartition(".")[0]
        return self._resolve(path, callee, 0)

    def _follow(self, path: str, name: str, depth: int) -> Target | None:
        if name in self._names(path):
            return path, name
        for one in self._imports(path) if depth < DEEPEST else ():
            if one.alias == EVERYTHING or f"{name}.".startswith(f"{one.alias}."):
                rest = name if one.alias == EVERYTHING else name[len(one.alias) + 1 :]
                wanted = ".".join(filter(None, [one.name, rest]))
                for file, inner in self._places(path, one.module, wanted):
                    if found := self._resolve(file, inner, depth + 1):
                        return found
        return None

    def _knows(self, path: str, symbol: Definition) -> bool:
        """The file defines the symbol's class, or imports it or its module."""
        owner = symbol.name.partition(".")[0]
        names = (n for one in self._imports(path) for n in (one.alias, f"{one.alias}.{owner}"))
        return any(self._resolve(path, n, 0) == (symbol.path, owner) for n in (owner, *names))

    def _places(self, path: str, module: str, name: str) -> list[Target]:
        """The files that an import may mean, each with what is left of the name."""
        if not module:
            return [(path, name)]
        if language_of(path) != PYTHON:
            return [(file, name or "default") for file in self._script_files(path, module)[:1]]
        dots = len(module) - len(module.lstrip("."))
        steps, parts = [*filter(None, module.split("."))], name.split(".")
        found = []
        for cut in range(len(parts)):
            dotted = steps + parts[:cut]
            if dots:
                stem = posixpath.normpath(posixpath.join(path, *[".."] * dots, *dotted))
                files = [f"{stem}.py", f"{stem}/__init__.py".removeprefix("./")]
            else:
                files = self._modules.get(".".join(dotted), [])
            files = sorted(files, key=lambda file: -len(posixpath.commonprefix([file, path])))
            found += [(file, ".".join(parts[cut:])) for file in files if file in self._paths]
        return found

    def _python_modules(self) -> dict[str, list[str]]:
        """Any folder that is not itself a package may be on Python's path."""
        modules: dict[str, list[str]] = {}
        for path in self._paths:
            if path.endswith(".py"):
                steps = path.removesuffix(".py").removesuffix("/__init__").split("/")
                for at in range(len(steps)):
                    if not at or "/".join([*steps[:at], "__init__.py"]) not in self._paths:
                        modules.setdefault(".".join(steps[at:]), []).append(path)
        return modules

    def _script_files(self, path: str, module: str) -> list[str]:
        if module.startswith("."):
            stems = [posixpath.join(posixpath.dirname(path), module)]
        elif module.startswith(("@/", "~/")):  # The usual aliases for a package's sources.
            steps = path.split("/")
            folders = ["/".join(steps[:at]) for at in reversed(range(len(steps)))]
            stems = [posixpath.join(f, src, module[2:]) for f in folders for src in ("src", "")]
        else:
            return []
        stems += [posixpath.splitext(stem)[0] for stem in stems]  # `./a.js` may be a.ts.
        endings = ["", *_SCRIPTS, *(f"/index{suffix}" for suffix in _SCRIPTS)]
        files = (posixpath.normpath(stem + ending) for stem in stems for ending in endings)
        return [file for file in files if file in self._paths]
