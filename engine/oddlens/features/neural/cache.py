"""Embeddings by model and picture, kept as they come so that a stopped run resumes."""

from __future__ import annotations

import hashlib
import sqlite3
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from oddlens.arrays import Array

MOST_BYTES = 2 * 10**9
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SET_UP = """
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS embeddings (key BLOB UNIQUE, vector BLOB, checksum INTEGER);
"""
_BYTES_USED = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = "DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings ORDER BY rowid LIMIT 16)"


def cache_file() -> Path:
    return platformdirs.user_cache_path("oddlens", appauthor=False) / "embeddings.sqlite"


class EmbeddingCache:
    """Any thread may use it. At the first sign of trouble it stops caching, and the work goes on."""

    def __init__(self, model_fingerprint: bytes) -> None:
        self._model, self._file, self._lock = model_fingerprint, cache_file(), threading.Lock()
        self._database: sqlite3.Connection | None = None
        try:
            # Embeddings tell what the user's pictures show.
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(0o600)
            self._database = sqlite3.connect(self._file, 2, isolation_level=None, check_same_thread=False)
            self._database.executescript(_SET_UP)
        except (OSError, sqlite3.Error) as error:
            self._close(error)

    def __enter__(self) -> EmbeddingCache:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._close()

    def embedding(self, picture: Array, embed: Callable[[Array], Array]) -> Array:
        key = hashlib.sha256(self._model + repr(picture.shape).encode() + picture.tobytes()).digest()
        for stored, checksum in self._run("SELECT vector, checksum FROM embeddings WHERE key = ?", key):
            if isinstance(stored, bytes) and zlib.crc32(key + stored) == checksum:
                return np.frombuffer(stored, np.float32)
        vector = embed(picture)
        stored = vector.tobytes()
        self._run("REPLACE INTO embeddings VALUES (?, ?, ?)", key, stored, zlib.crc32(key + stored))
        if any(used > MOST_BYTES for (used,) in self._run(_BYTES_USED)):
            self._run(_DROP_OLDEST)
        return vector

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchall() if self._database else []
            except sqlite3.Error as error:
                self._close(error)
                return []

    def _close(self, cause: Exception | None = None) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
            with suppress(OSError):  # The next run starts a new one.
                self._file.unlink()
