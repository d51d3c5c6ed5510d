"""What a language's table says. Nothing outside this folder asks which language a file is in."""

from dataclasses import dataclass

EVERYTHING = "*"
COMMENTS = ("comment", "html_comment", "line_comment", "block_comment")


@dataclass(frozen=True, slots=True)
class ImportedName:
    alias: str
    """What this file calls it."""
    module: str
    """As written. It is empty where the name is to be looked up in this file."""
    name: str = ""
    """Empty for the module itself."""


@dataclass(frozen=True, eq=False)
class Modules:
    """How an import leads to files.

    A module becomes a path. One that starts with `.` is taken from the file's folder, `@` from the
    file's own module, `^` from the top of its package, and `~` from any folder above it. Any other
    starts with a package's name or, where there is no `manifest`, in any root.
    """

    rewrites: tuple[tuple[str, str], ...] = ()
    """Patterns and their replacements, which turn a module as it is written into that path."""
    indexes: tuple[str, ...] = ()
    """Files, without their suffix, that stand for their folder."""
    is_folder: bool = False
    """A module is all the files of a folder, and what they import they keep to themselves."""
    is_nested: bool = False
    """A name may go on through modules, as `auth.tokens.sign` does."""
    has_roots: bool = False
    """Any folder with no index file may be one that imports start from."""
    manifest: tuple[str, str] | None = None
    """The file that makes its folder a package, and a pattern that finds the package's name."""
    sources: tuple[str, ...] = ("",)
    """Where a package keeps its code."""
    tops: tuple[str, ...] = ()
    """The files that mark the top of a package."""
    implied: tuple[ImportedName, ...] = ()
    """What every file can name without importing it."""


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    suffixes: tuple[str, ...]
    grammar: tuple[str, str]
    """A tree-sitter package, and its function."""
    query: str
    """Each pattern captures one of these, and with it the parts that follow.

    `@function`, `@class`, `@type`, `@module`, `@variable`: a definition, with its `@name`. A method
        that stands outside its type has an `@owner`, and calls itself `@self`. A `@group` is other
        code that gives it its meaning.
    `@block`: it defines nothing, but what is in it belongs to its `@owner`.
    `@code`: brackets whose content is parsed again, and counts if it is code.
    `@call`: the name that is called.
    `@import`: a `@source` module, a `@member` of it, and an `@alias`. `#set!` can give them too.
    `@from`: a `@source`, or the start of a `@member`, for the imports inside it.
    """
    modules: Modules
    paths: tuple[str, ...] = ()
    """Nodes such as `a.b`, whose last child is the name."""
    generics: tuple[str, ...] = ()
    """Nodes such as `A<B>`, whose first child is the name."""
    open_scopes: tuple[str, ...] = ()
    """The kinds of definition inside which their members are called by bare names."""
    decorators: tuple[str, ...] = ()
    """Nodes that belong to the definition after them."""
    declarators: tuple[str, ...] = ()
    """Nodes that share what stands before the first of them, as in `const a = 1, b = 2`."""
    functions: tuple[str, ...] = ()
    """Values that make a variable a function."""
    unseen: tuple[str, ...] = (*COMMENTS, "line_continuation", "empty_statement", ";")
    """Nodes that a hash leaves out."""
    verbatim: tuple[str, ...] = ()
    """Nodes that are hashed as text, since their children leave some of it out."""
    unbraced: tuple[str, ...] = ()
    """Nodes in which a formatter may put braces around a lone expression."""
