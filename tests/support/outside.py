"""Programs, packages and models that tests need but the project does not install."""

import importlib.util
import os
import shutil

import pytest


def missing(reason):
    """Skip the test. In CI, which installs everything, fail it."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not installed")


def package(name):
    if importlib.util.find_spec(name) is None:
        missing(f"the package {name} is not installed")
