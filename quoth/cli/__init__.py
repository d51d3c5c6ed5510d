"""The `quoth` command. Each command imports what it needs when it runs, so all start quickly."""

import gc
import io
import sys


def main() -> None:
    # A hook runs on every prompt. Click would take longer to import than the hook does to answer,
    # and its status for a usage error, 2, would block the prompt.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from ..agents import hook

        hook.main(sys.argv[2:])
    # Searching what imports leave behind for garbage, now and at exit, would slow every command.
    gc.disable()
    from .app import app

    gc.freeze()
    gc.enable()
    if sys.platform == "win32":  # Pipes and files would get a code page that lacks most letters.
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    # On Windows, Click would put file names and variables in place of `*`, `~` and `%` in any text.
    app(prog_name="quoth", windows_expand_args=False)
