"""`quoth` commands in processes of their own, forked from one that has done the slow imports."""

import gc
import multiprocessing
import os
import pkgutil
import signal
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("pytest", "quoth.engine.memory", "quoth.cli.app", "quoth.server.startup", "httpx"),
        *("django.core.mail", "django.core.checks", "django.contrib.auth.hashers", "yaml"),
        *("django.contrib.admin", "django.core.management.commands.migrate", "django.test"),
    ]
)


def quoth(data, *arguments, killed_at=None, meanwhile=None, **environment):
    """With `killed_at=("os:rename", 2)`, it gets SIGKILL as it makes its second such call.

    With `meanwhile=("os:rename", 2, action)`, it calls that function there and goes on.
    """
    meanwhile = (*killed_at, _die) if killed_at else meanwhile
    environment = {"QUOTH_DATA_DIR": str(data), "QUOTH_EMBEDDING_MODEL": "none", **environment}
    arguments = [str(argument) for argument in arguments]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_run, args=(arguments, environment, outputs, meanwhile))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, *(o.read_text() for o in outputs))


def _run(arguments, environment, outputs, meanwhile):
    from quoth.cli import main

    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    gc.disable()  # Collecting would copy every page that the fork shares.
    os.environ.update(environment)
    if meanwhile:
        _interrupt(*meanwhile)
    sys.argv = ["quoth", *arguments]
    main()


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _interrupt(function, number, action):
    place, _, name = function.partition(":")
    owner = pkgutil.resolve_name(place)
    original, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(None)
        if len(calls) == number:
            action()
        return original(*arguments, **options)

    setattr(owner, name, counted)
