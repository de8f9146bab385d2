"""The merge job's work: the live rows of several chunks, as one."""

from collections import Counter
from collections.abc import Sequence

from reelsift.errors import ReelsiftError
from reelsift.store.records import Merge, Part
from reelsift.store.store import Store
from reelsift.store.tables import TableWriter, read_row_groups
from reelsift.workflows.children import report_progress


def merge_chunks(store: Store, folder: str, chunks: Sequence[Part]) -> Merge:
    writer, videos = TableWriter(store, folder), Counter[int]()
    for chunk in chunks:
        if not store.is_intact(chunk.file):  # A new checksum must never vouch for old damage.
            uri = store.locate(chunk.file.name)
            raise ReelsiftError(f"{uri} is damaged or missing; run `reelsift verify`")
        videos.update(chunk.videos)
        for group in read_row_groups(store, chunk.file, videos=chunk.videos):
            writer.append(group)
            report_progress()
    names = tuple(chunk.file.name for chunk in chunks)
    return Merge(names, Part(chunks[0].stage, writer.finish(), dict(videos)))
