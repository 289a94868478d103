"""Finding the rows of a large delimited text without splitting it into cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.jobs import Job

_QUOTE, _FEED, _RETURN = b'"\n\r'
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True, eq=False)
class Records:
    starts: Array
    """Where each row starts, and where the last one ends."""
    delimiters: int
    """How many there are outside quotes."""


def find_records(data: bytes, delimiter: str, job: Job) -> Records | None:
    """None if a quote stands within a cell or stays open. `data` ends with a line feed."""
    text, separator = np.frombuffer(data, np.uint8), ord(delimiter)
    is_edge = np.isin(np.arange(256), (separator, _QUOTE, _FEED, _RETURN))
    ends, delimiters, inside = [np.array([-1])], 0, 0
    for span in spans(len(text), _BLOCK_BYTES):
        block = text[span]
        feeds, separators = np.flatnonzero(block == _FEED), block == separator
        if inside or data.find(b'"', span.start, span.stop) >= 0:
            quotes = np.flatnonzero(block == _QUOTE)
            opening, closing = quotes[inside::2] + span.start, quotes[1 - inside :: 2] + span.start
            if not (is_edge[text[opening - 1]].all() and is_edge[text[closing + 1]].all()):
                return None
            lengths = np.diff(quotes, prepend=0, append=len(block))
            outside = np.repeat(np.arange(len(lengths)) % 2 == inside, lengths)
            feeds, separators = feeds[outside[feeds]], separators & outside
            inside = (inside + len(quotes)) % 2
        ends.append(feeds + span.start)
        delimiters += int(np.count_nonzero(separators))
        job.advance_to(span.stop / len(text))
    return None if inside else Records(np.concatenate(ends) + 1, delimiters)
