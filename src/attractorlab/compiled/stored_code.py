"""Compiled code on disk. Whatever goes wrong with an entry, the code is compiled again.

An entry is one file, named by all that its code depends on and written whole, so no lock is needed
to be right.
"""

import hashlib
import os
import platform
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from attractorlab.caching.cachedir import cache_root
from attractorlab.compiled import cpu

_DIGEST_BYTES = hashlib.sha256().digest_size
Entry = tuple[str, object]  # a name, and all that the code depends on but the core


def entry_path(entry: Entry) -> Path:
    name, core = entry[0], (platform.machine(), cpu.NAME, cpu.FEATURES)
    key = hashlib.sha256(repr((core, entry)).encode()).hexdigest()
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_root() / "attractorlab")
    return root / "kernels" / f"{name}-{key[:24]}"


def read_entry(entry: Entry) -> bytes | None:
    try:
        stored = entry_path(entry).read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def write_entry(entry: Entry, content: bytes) -> None:
    with suppress(OSError), ExitStack() as cleanup:
        path = entry_path(entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
        cleanup.callback(draft.unlink, missing_ok=True)
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(path)
