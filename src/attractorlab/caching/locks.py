"""A lock between processes that ends with its holder, on any file system."""

import errno
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, SoftFileLock

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def locked(path: Path, timeout: float = -1) -> AcquireReturnProxy:
    """Take the lock, for use in a ``with`` block. Raises ``filelock.Timeout`` if it stays held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(path, fallback_to_soft=False).acquire(timeout)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
    # Some cluster file systems have no flock. A soft lock names its process, and ends with it.
    return SoftFileLock(f"{path}.soft").acquire(timeout)
