"""End a child process with its parent, even if that was killed."""

import multiprocessing
import os
import signal
import threading


def end_with_parent() -> None:
    """An orphan would keep its jobs and its memory."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        parent.join()
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    threading.Thread(target=watch, name="quoth-parent", daemon=True).start()
