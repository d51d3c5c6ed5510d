"""Command prefixes that change what one process can see of the disk, with Linux's namespaces."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support import outside


def without(folder):
    """The folder is empty for that process, even if it is root's."""
    return _after('mount -t tmpfs none "$0"', folder)


def reading_only(folder):
    return _after('mount --bind "$0" "$0"; mount -o remount,bind,ro "$0"', folder)


def writing_only_to(folder):
    """As in a container with a read-only root and one volume."""
    return _after('mount --bind "$0" "$0"; mount -o remount,bind,ro /', folder)


@contextmanager
def small_disk(folder, size):
    """A prefix for commands that find a disk of that many bytes at the folder, and the path by
    which other processes reach it."""
    command = [*_after(f'mount -t tmpfs -o size={size} none "$0"', folder), "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        entering = ("--target", str(holder.pid), "--user", "--mount", "--preserve-credentials")
        yield (outside.program("nsenter"), *entering), Path(f"/proc/{holder.pid}/root{folder}")


def _after(mounts, folder):
    unshare = (outside.program("unshare"), "--user", "--map-root-user", "--mount")
    prefix = (*unshare, "sh", "-ec", f'{mounts}; exec "$@"', str(folder))
    if (tried := subprocess.run([*prefix, "true"], capture_output=True, text=True)).returncode:
        outside.missing(f"user namespaces cannot be used: {tried.stderr}")
    return prefix
