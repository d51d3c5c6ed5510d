"""The languages that decisions can be anchored in. To add one, add its grammar and a table."""

from .go import GO
from .java import JAVA
from .javascript import JAVASCRIPT, TSX, TYPESCRIPT
from .python import PYTHON
from .rust import RUST
from .table import Language

LANGUAGES = (PYTHON, TYPESCRIPT, TSX, JAVASCRIPT, GO, RUST, JAVA)
SUFFIXES = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return SUFFIXES.get(suffix.lower()) if dot else None
