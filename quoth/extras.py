"""Say what to install when a part of Quoth needs a package that is not there."""

from importlib.util import find_spec


def require(module: str, package: str) -> None:
    if find_spec(module) is None:
        raise ModuleNotFoundError(f"This part of Quoth needs: pip install {package}", name=module)
