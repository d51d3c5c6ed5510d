from tests.engine.conftest import memory, path  # noqa: F401
