"""What the child processes of the server and of a worker have in common."""

import multiprocessing
import os
import threading


def end_with_parent(ending: int) -> None:
    """Send this process that signal when its parent dies. An orphan would keep port and jobs."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        parent.join()
        os.kill(os.getpid(), ending)

    threading.Thread(target=watch, name="quoth-parent", daemon=True).start()
