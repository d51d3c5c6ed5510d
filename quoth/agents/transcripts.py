"""The readers in `memory/transcripts`, which imports use too, loaded without the app round them."""

from typing import TYPE_CHECKING

from .. import layout

if TYPE_CHECKING:
    from memory.transcripts import *  # noqa: F403
else:
    _readers = layout.load("transcripts")
    globals().update({name: getattr(_readers, name) for name in _readers.__all__})
