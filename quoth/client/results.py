"""What the client returns. They are the same classes that `quoth` offers by name."""

from ..types.public import *  # noqa: F403
