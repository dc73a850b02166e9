"""The one form in which rows travel between databases."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.rows import copytext
from airflow_provider_repl.rows.copytext import Values

BATCH_BYTES = 1 << 20
"""About how large a reader lets a batch grow."""

_LAST_IS_NULL = b"\t\\N\n"


@dataclass(frozen=True)
class RowBatch:
    """Some rows, each value spelled as `types.Kind` describes.

    A change carries one more field, its flag: NULL if the row is there, and 1 if it is gone.
    """

    text: bytes = field(default=b"", repr=False)
    """Whole lines of PostgreSQL's COPY text, in UTF-8. Only a bulk loader should need them."""

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        return cls(copytext.encode(rows))

    @classmethod
    def of_columns(cls, columns: Iterable[Values]) -> Self:
        return cls(copytext.encode_columns(columns))

    @classmethod
    def decoded(cls, text: bytes, codec: str) -> Self:
        """Take lines in another encoding, keeping the bytes that are no character in it."""
        return cls(text.decode(codec, "surrogateescape").encode(errors="surrogatepass"))

    @classmethod
    def join(cls, batches: Iterable["RowBatch"]) -> Self:
        return cls(b"".join(batch.text for batch in batches))

    def __len__(self) -> int:
        return self.text.count(b"\n")

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def has_nul(self) -> bool:
        return b"\0" in self.text

    @property
    def has_undecodable(self) -> bool:
        text = self.text
        return b"\xed" in text and (b"\xed\xb2" in text or b"\xed\xb3" in text)

    @property
    def escaped(self) -> bytes:
        """The text, such that COPY gives undecodable bytes back to the source that had them."""
        if not self.has_undecodable:
            return self.text
        return copytext.with_octal_bytes(self.text.decode(errors="surrogatepass")).encode()

    @property
    def has_flagged(self) -> bool:
        """Whether any row's last field holds a value."""
        return self.text.count(_LAST_IS_NULL) < len(self)

    def blocks(self) -> Iterator[bytes]:
        """The text, in pieces that are small enough to copy."""
        yield self.text

    def outlines(self) -> list[list[str | None]]:
        """The rows, for a look at their keys. A value of over a megabyte may show as NULL."""
        return self.rows()

    def rows(self) -> list[list[str | None]]:
        return copytext.decode(self.text)

    def columns(self) -> list[Values]:
        """Several times faster than `rows`, as most columns need no step for each value."""
        return copytext.decode_columns(self.text)

    def first(self) -> Row:
        return copytext.decode(self.text[: self.text.index(b"\n") + 1])[0]

    def outline(self) -> Row:
        """The first of `outlines`."""
        return self.first()

    def halves(self) -> "tuple[RowBatch, RowBatch] | None":
        """Cut it in two, near the middle. None if it has only one row."""
        text = self.text
        middle = text.find(b"\n", len(text) // 2, -1) + 1 or text.rfind(b"\n", 0, -1) + 1
        return (RowBatch(text[:middle]), RowBatch(text[middle:])) if middle else None

    def with_flag(self) -> "RowBatch":
        """Add a last field of NULL to every row."""
        return RowBatch(self.text.replace(b"\n", _LAST_IS_NULL))

    def without_flag(self) -> "RowBatch":
        """Remove the last field, which must be NULL in every row."""
        return RowBatch(self.text.replace(_LAST_IS_NULL, b"\n"))


def rows_of(batches: Iterable[RowBatch]) -> Iterator[list[str | None]]:
    return (row for batch in batches for row in batch.rows())
