"""Where the apps are: beside `quoth` in a checkout, and under `quoth/apps` in a wheel."""

import importlib.util
import sys
import threading
from pathlib import Path
from types import ModuleType

_PACKAGE = Path(__file__).resolve().parent
_ENGINE = "quoth.engine"
_loading = threading.RLock()

APPS = _PACKAGE / "apps" if (_PACKAGE / "apps").is_dir() else _PACKAGE.parent


def expose_apps() -> None:
    """Make `accounts`, `dashboard` and `memory` importable, ahead of a user's modules so named."""
    if sys.path[:1] != [str(APPS)]:
        sys.path.insert(0, str(APPS))


def load_engine() -> ModuleType:
    """The engine, without taking the name `memory` from the program that embeds it."""
    folder = APPS / "memory" / "engine"
    with _loading:
        for name in (_ENGINE, "memory.engine"):  # A server has it under the second name.
            module = sys.modules.get(name)
            if module and Path(module.__file__ or "").resolve().parent == folder:
                return module
        spec = importlib.util.spec_from_file_location(_ENGINE, folder / "__init__.py")
        assert spec is not None and spec.loader is not None  # noqa: PT018
        module = sys.modules[_ENGINE] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[_ENGINE]
            raise
        return module
