"""How much input is accepted. Each limit is checked before the work that it guards."""

from oddlens.errors import InputError

MOST_SAMPLES = 2**31 - 1
MOST_CLASSES = 100_000
MOST_ARRAYS = 10_000
MOST_PIXELS = 170_000_000
MOST_COLUMNS = 50_000
LONGEST_ROW = 1 << 24
"""In bytes."""
MOST_WORKBOOK_BYTES = 4_000_000_000
"""Unpacked."""
LARGEST_NUMBER = 1e100
"""Sums of squared differences must not overflow."""
MOST_COMPRESSION = 1100
"""Deflate cannot pack more than 1,032 bytes into one."""
MOST_IMAGE_COMPRESSION = 250
"""For a whole zip of images that unpacks to more than `UNPACKED_BYTES_ALWAYS_ALLOWED`."""
UNPACKED_BYTES_ALWAYS_ALLOWED = 10**9
SHARE_OF_FREE_MEMORY = 0.8


def require_memory(size: int, what: str) -> None:
    import psutil

    free = psutil.virtual_memory().available
    if size > free * SHARE_OF_FREE_MEMORY:
        raise InputError(
            f"{what} is too large: it needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free."
        )
