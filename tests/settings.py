"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("QUOTH_")]:
    del os.environ[name]
os.environ["QUOTH_DATA_DIR"] = tempfile.mkdtemp(prefix="quoth-tests-")
atexit.register(shutil.rmtree, os.environ["QUOTH_DATA_DIR"], ignore_errors=True)

from quoth.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
WHITENOISE_AUTOREFRESH = True  # Or every test's client would list the static files again.
