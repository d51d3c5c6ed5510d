"""Which files an import may mean, in one language's way of naming them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from .languages import SUFFIXES
from .languages.table import Modules
from .repository import Repository

Target = tuple[str, str]  # A path, and a qualified name in it.


class ModuleMap:
    """A module is known by its stem: the path of its file without the suffix, or of its folder."""

    def __init__(self, table: Modules, paths: list[str], repository: Repository) -> None:
        self._table, self._repository = table, repository
        self._files: dict[str, list[str]] = {}
        suffixes = [f".{end}" for end, language in SUFFIXES.items() if language.modules is table]
        own = [path for suffix in suffixes for path in paths if path.endswith(suffix)]
        self._paths = set(own)
        for path in () if table.is_folder else own:
            self._files.setdefault(posixpath.splitext(path)[0], []).append(path)
        self._folders = set()
        for path in own:
            if (stem := self._stem(path)) == _folder(path):
                self._files.setdefault(stem, []).append(path)
                self._folders.add(stem)

    def places(self, path: str, module: str, name: str) -> Iterator[Target]:
        """Each file with what is left of the name, the likeliest first."""
        for pattern, replacement in self._table.rewrites:
            module = re.sub(pattern, replacement, module)
        steps, parts = [*filter(None, module.split("/"))], name.split(".")
        for cut in range(len(parts) if self._table.is_nested else 1):
            for stem in self._stems(path, steps + parts[:cut]):
                for file in self._files_at(posixpath.normpath(stem)):
                    yield file, ".".join(parts[cut:]) or "default"

    def _files_at(self, stem: str) -> list[str]:
        if stem in self._paths:
            return [stem]
        bare, suffix = posixpath.splitext(stem)  # `./a.js` may be a.ts.
        return self._files.get(bare if suffix[1:] in SUFFIXES else stem, [])

    def _stem(self, path: str) -> str:
        stem = posixpath.splitext(path)[0]
        is_index = posixpath.basename(stem) in self._table.indexes
        return _folder(path) if is_index or self._table.is_folder else stem

    def _stems(self, path: str, steps: list[str]) -> list[str]:
        first, rest = "".join(steps[:1]), steps[1:]
        if first in (".", ".."):
            starts = [f"{_folder(path)}/{first}"]
        elif first == "@":
            starts = [self._stem(path)]
        elif first == "^":
            tops = (f for f in _above(path) for top in self._table.tops if self._has(f, top))
            starts = [next(tops, self._stem(path))]
        elif first == "~":
            starts = [posixpath.join(f, src) for f in _above(path) for src in self._table.sources]
        else:
            stems = [*self._rooted.get("/".join(steps), []), *self._in_packages(steps)]
            return sorted(stems, key=lambda stem: -len(posixpath.commonprefix([stem, path])))
        return [posixpath.join(start, *rest) for start in starts]

    def _has(self, folder: str, name: str) -> bool:
        return posixpath.normpath(f"{folder}/{name}") in self._paths

    def _in_packages(self, steps: list[str]) -> Iterator[str]:
        for cut in range(len(steps), 0, -1):
            for folder in self._packages.get(_as_identifier("/".join(steps[:cut])), ()):
                yield from (posixpath.join(folder, s, *steps[cut:]) for s in self._table.sources)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        if self._table.manifest:
            file, pattern = self._table.manifest
            for path in (p for p in self._repository.files() if posixpath.basename(p) == file):
                text = (self._repository.read(path) or b"").decode("utf-8-sig", "replace")
                if name := re.search(pattern, text):
                    found.setdefault(_as_identifier(name[1]), []).append(_folder(path))
        return found

    @cached_property
    def _rooted(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        packages = self._folders if self._table.indexes else ()
        for stem in self._files if self._table.has_roots else ():
            steps = stem.split("/")
            for at in range(len(steps)):
                if not at or "/".join(steps[:at]) not in packages:
                    found.setdefault("/".join(steps[at:]), []).append(stem)
        return found


def _folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def _above(path: str) -> list[str]:
    """The nearest first."""
    steps = path.split("/")
    return ["/".join(steps[:at]) or "." for at in reversed(range(len(steps)))]


def _as_identifier(package: str) -> str:
    return package.replace("-", "_")
