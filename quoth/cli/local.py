"""For commands that work on the data folder itself, with or without a server running."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..environment import BadSetting, data_folder, text
from .output import fail


@contextmanager
def on_data_folder(*, migrate: bool = True) -> Iterator[None]:
    """Set Django up, and turn the faults that an operator can mend into one line each."""
    from django.core.exceptions import ValidationError
    from django.db import DatabaseError
    from django.http import Http404

    from quoth.server import startup

    from .. import layout

    layout.expose_apps()
    from ..types.errors import QuothError

    try:
        startup.prepare() if migrate else startup.configure()
        yield
    except ValidationError as error:
        fail(" ".join(error.messages))
    except DatabaseError as error:
        place = "PostgreSQL" if text("QUOTH_DATABASE_URL") else data_folder()
        fail(f"The control plane in {place} cannot be used: {' '.join(str(error).split())}.")
    except (BadSetting, Http404, QuothError) as error:
        fail(str(error))
