"""Which workspace a folder belongs to. Hooks use this, so it imports only `os` and runs no git."""
# ruff: noqa: PTH111, PTH112, PTH113, PTH118, PTH120, PTH123

import os

LONGEST_ID = 256
HOME = "~"  # Where the server keeps agents' chats that have no workspace.
GLOBAL = "global"  # Asks for no workspace on purpose, which is to be recalled in every one.


def named(explicit: str | None = None) -> str | None:
    """The workspace that an option or the environment gives, which may be `GLOBAL`."""
    name = (explicit or "").strip() or os.environ.get("QUOTH_WORKSPACE", "").strip()
    return GLOBAL if name.lower() == GLOBAL else name or None


def find(cwd: str, explicit: str | None = None) -> tuple[str | None, str]:
    """The workspace's id, and where it came from: `explicit`, `remote` or `path`.

    There is no id for the name `global`, nor for the home folder or one above it (origin `home`).
    """
    if name := named(explicit):
        return None if name == GLOBAL else name, "explicit"
    if _is_too_wide(folder := os.path.realpath(cwd), _home()):
        return None, "home"
    return _of_nearest_checkout(folder) or (as_id(folder), "path")


def of_file(path: str) -> str | None:
    """The id of the git checkout that holds a file or folder, if one does."""
    # A link in a checkout to a folder outside it is that checkout's too.
    for place in (path, os.path.dirname(os.path.abspath(path))):  # noqa: PTH100
        if found := _of_nearest_checkout(os.path.realpath(place)):
            return found[0]
    return None


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def _of_nearest_checkout(folder: str) -> tuple[str, str] | None:
    """The search stops short of home, or a repository of dotfiles would claim every folder."""
    home = _home()
    while not _is_too_wide(folder, home):
        if shared := _git_folder(folder):
            return _of_checkout(folder, shared, ())
        folder = os.path.dirname(folder)
    return None


def _of_checkout(folder: str, shared: str, clones: tuple[str, ...]) -> tuple[str, str]:
    """A clone of a folder is named as that folder is. `clones` are those that led here."""
    main, name = os.path.split(shared)
    main = main if name == ".git" else folder
    if main in clones:  # Each is the other's origin.
        return as_id(min(clones[clones.index(main) :])), "remote"
    urls = _remotes(os.path.join(shared, "config"))
    origin = urls.get("origin", "")
    if remote := next(filter(None, map(normalize, [origin, *urls.values()])), None):
        return as_id(remote), "remote"
    if origin and os.path.isdir(source := os.path.join(main, origin.removeprefix("file://"))):
        source = os.path.realpath(source).removesuffix(os.sep + ".git")
        theirs = _git_folder(source)
        found = _of_checkout(source, theirs, (*clones, main))[0] if theirs else as_id(source)
        return found, "remote"
    return as_id(main), "path"


def normalize(url: str) -> str | None:
    """`host/owner/name`, however it was cloned. A remote that is only a folder gives None."""
    scheme, slashes, rest = url.strip().partition("://")
    if slashes:
        host, _, path = rest.rpartition("@")[2].partition("/")
        host = host[: host.find("]") + 1] or host.partition(":")[0]  # SSH and HTTPS ports differ.
    else:
        host, colon, path = scheme.rpartition("@")[2].partition(":")
        if not colon or "/" in host or len(host) == 1:  # One letter is a Windows drive.
            return None
    path = path.partition("?")[0].partition("#")[0].lower().strip("/").removesuffix(".git")
    if not host or not path or scheme == "file":
        return None
    return _same_for_both_protocols(host.lower(), path.rstrip("/"))


def _same_for_both_protocols(host: str, path: str) -> str:
    """Some hosts serve SSH under another name, and Azure under another path too."""
    host = host.removeprefix("ssh.").removeprefix("altssh.").removeprefix("www.")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def _is_too_wide(folder: str, home: str) -> bool:
    above = os.path.normcase(os.path.join(folder, ""))
    holds_home = os.path.normcase(os.path.join(home, "")).startswith(above)
    return holds_home or folder == os.path.dirname(folder)


def _git_folder(checkout: str) -> str | None:
    """Where its config is. A worktree or submodule has a file that points there."""
    own = os.path.join(checkout, ".git")
    if (pointer := _read(own)).startswith("gitdir:"):
        own = os.path.join(checkout, pointer.removeprefix("gitdir:").strip())
    if not os.path.isfile(os.path.join(own, "HEAD")):
        return None
    return os.path.realpath(os.path.join(own, _read(os.path.join(own, "commondir")).strip()))


def _remotes(config: str) -> dict[str, str]:
    remotes: dict[str, str] = {}
    section = ""
    for line in map(str.strip, _read(config).splitlines()):
        if line.startswith("["):
            section, _, line = line[1:].partition("]")
        kind, _, name = section.replace(".", " ", 1).partition(" ")
        key, _, value = line.partition("=")
        if kind.lower() == "remote" and key.strip().lower() == "url":
            remotes.setdefault(name.strip('" '), _unquoted(value.strip()))
    return remotes


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        return value[1:].partition('"')[0]
    return value.partition(" #")[0].partition(" ;")[0]


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def as_id(name: str) -> str:
    """An id is one short line. A name that is not keeps its end, and a hash tells it apart."""
    if len(name) <= LONGEST_ID and name.isprintable():
        return name
    import hashlib

    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    end = "".join(letter if letter.isprintable() else "?" for letter in name[-200:])
    return f"{end}#{digest}"
