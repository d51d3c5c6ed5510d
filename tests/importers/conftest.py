from tests.engine.conftest import blank_file, memory, path  # noqa: F401
