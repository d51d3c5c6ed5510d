"""Refit the ranker's weights in the background. Only an admin changes which are in use."""

from quoth.engine.served import ServedMemory

from .projects.files import delegate

start = delegate("write", ServedMemory.start_tuning)
search = delegate("read", ServedMemory.tunings)
get = delegate("read", ServedMemory.tuning)
apply = delegate("admin", ServedMemory.apply_tuning)
undo = delegate("admin", ServedMemory.undo_tuning)
