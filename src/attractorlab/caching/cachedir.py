"""Where compiled code and other caches go, also for a user without a home folder."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

_TEMPORARY = "attractorlab-cache-"


@cache
def cache_root() -> Path:
    """The user's cache folder if it can be written, or else a private temporary one."""
    with suppress(OSError, RuntimeError):
        folder = user_cache_path(ensure_exists=True)
        if folder.is_absolute() and os.access(folder, os.W_OK):
            return folder
    folder = Path(tempfile.gettempdir()) / f"{_TEMPORARY}{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    # Cached code gets run, so a folder that someone else could write is not trusted.
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        return Path(tempfile.mkdtemp(prefix=_TEMPORARY))
    return folder


def share_cache_root() -> None:
    """Point Snakemake and matplotlib there too if the user has no cache folder of their own."""
    if cache_root().name.startswith(_TEMPORARY):
        os.environ["XDG_CACHE_HOME"] = str(cache_root())
        os.environ.setdefault("MPLCONFIGDIR", str(cache_root() / "matplotlib"))
