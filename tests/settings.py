"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("QUOTH_")]:
    del os.environ[name]
os.environ["QUOTH_DATA_DIR"] = tempfile.mkdtemp(prefix="quoth-tests-")
if url := os.environ.get("TEST_DATABASE_URL"):  # .ci/postgres sets it.
    os.environ["QUOTH_DATABASE_URL"] = url
atexit.register(shutil.rmtree, os.environ["QUOTH_DATA_DIR"], ignore_errors=True)

from quoth.settings import *  # noqa: E402, F403

os.environ.pop("QUOTH_DATABASE_URL", None)  # A server that a test starts needs one of its own.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
_IN_MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {"default": _IN_MEMORY, "machine": _IN_MEMORY}
WHITENOISE_AUTOREFRESH = True  # Or every test's client would list the static files again.
