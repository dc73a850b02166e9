"""A resync's copy: each chunk's files, and a marker that is written after them."""

from pydantic import BaseModel

from airflow_provider_repl.databases.delta.storage import Storage
from airflow_provider_repl.model.records import Chunk, Rejection

_DONE, _FAILED = ".done.json", ".failed"


class Staged(BaseModel):
    """One file of a chunk."""

    path: str
    size: int
    rows: int
    stats: str


class Marker(BaseModel):
    """If two workers do one chunk, the later one's replaces the other's. Either will do."""

    chunk: Chunk
    files: list[Staged] = []
    rejections: list[Rejection] = []


class Copy:
    """The folder of one resync, or of one verify's findings."""

    def __init__(self, folder: Storage) -> None:
        self.folder = folder

    def markers(self, number: int | None = None) -> dict[int, Marker]:
        names = self.folder.names() if number is None else [f"{number}{_DONE}"]
        contents = (self.folder.read(name) for name in names if name.endswith(_DONE))
        markers = map(Marker.model_validate_json, filter(None, contents))
        return {marker.chunk.number: marker for marker in markers}

    def failed(self) -> set[int]:
        return {int(n.removesuffix(_FAILED)) for n in self.folder.names() if n.endswith(_FAILED)}

    def finish(self, marker: Marker) -> None:
        self.folder.write(f"{marker.chunk.number}{_DONE}", marker.model_dump_json().encode())

    def fail(self, number: int) -> None:
        self.folder.write(f"{number}{_FAILED}", b"")

    def count(self) -> int:
        """Count the rows of the files that are still there."""
        present = set(self.folder.names())
        return sum(f.rows for m in self.markers().values() for f in m.files if f.path in present)
