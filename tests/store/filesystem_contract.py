"""What every file system must do. A subclass supplies `root`, the URI of an unused folder."""

import io
import multiprocessing
import random
import time
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.store.filesystem import filesystem_for

NOISE = random.Random(0).randbytes(300_000)
AWKWARD_NAMES = [
    "two words",
    " padded ",
    "take #1",
    "#LATEST",
    "100%",
    "%41%2F%20",
    "what?op=DELETE&x",
    "a+b=c;d,e",
    "[*]{'\"}",
    "café",
    "東京の夜🎬",
]


def put(uri, data=b"data"):
    filesystem_for(uri).create(uri, io.BytesIO(data))


def wins(uri, data):
    try:
        put(uri, data)
    except FileExistsError:
        return False
    return True


class Contract:
    @pytest.fixture
    def fs(self, root):
        return filesystem_for(root)

    @pytest.mark.parametrize("data", [b"", NOISE], ids=["empty", "noise"])
    def test_a_file_reads_back(self, fs, root, data):
        uri = f"{root}/new/folders/file"
        put(uri, data)
        entry = fs.stat(uri)
        assert fs.read(uri) == data
        assert (entry.uri, entry.size, entry.is_folder) == (uri, len(data), False)
        assert entry.modified_ms / 1000 == pytest.approx(time.time(), abs=60)
        assert fs.stat(f"{root}/new").is_folder

    def test_a_stream_is_stored_from_its_start(self, fs, root):
        stream = io.BytesIO()
        stream.write(b"just written")
        fs.create(f"{root}/file", stream)
        assert fs.read(f"{root}/file") == b"just written"

    @pytest.mark.parametrize("name", ["missing", "fil", "file/below"])
    def test_a_missing_location(self, fs, root, name):
        put(f"{root}/file")
        uri = f"{root}/{name}"
        assert fs.stat(uri) is None
        assert list(fs.walk(uri)) == []
        with pytest.raises((FileNotFoundError, NotADirectoryError), match=name):
            fs.open(uri)

    def test_a_folder_cannot_be_opened_nor_a_file_walked(self, fs, root):
        put(f"{root}/file")
        assert list(fs.walk(f"{root}/file")) == []
        with pytest.raises(IsADirectoryError):
            fs.open(root)

    def test_walk_finds_what_stat_does_but_nothing_hidden(self, fs, root):
        top = f"{root}/.top"
        visible = [f"{top}/{name}" for name in ("a", "b/_c", "b/d/e.f")]
        for uri in [*visible, f"{top}/.g", f"{top}/.h/i", f"{top}/b/.j", f"{top}2/k"]:
            put(uri)
        assert sorted(fs.walk(top)) == [fs.stat(uri) for uri in visible]
        assert len(list(fs.walk(top, hidden=True))) == 6

    @pytest.mark.parametrize("name", AWKWARD_NAMES)
    def test_names_are_literal(self, fs, root, name):
        uri = f"{root}/{name}/{name}"
        put(uri)
        assert [entry.uri for entry in fs.walk(root)] == [uri]
        assert fs.read(uri) == b"data"
        fs.delete(f"{root}/{name}")
        assert fs.stat(uri) is None

    def test_delete_takes_only_what_it_names(self, fs, root):
        for name in ("a/b/c", "a/.hidden", "ab", "file", "file2"):
            put(f"{root}/{name}")
        for name in ("a", "file", "missing"):
            fs.delete(f"{root}/{name}")
        assert fs.stat(f"{root}/a") is None
        assert sorted(entry.uri for entry in fs.walk(root)) == [f"{root}/ab", f"{root}/file2"]

    def test_a_file_is_never_replaced_even_by_its_equal(self, fs, root):
        uri = f"{root}/file"
        assert [wins(uri, data) for data in (b"first", b"first", b"other")] == [True, False, False]
        assert fs.read(uri) == b"first"

    def test_one_of_many_writers_wins(self, fs, root):
        uri, contents = f"{root}/file", [bytes([writer]) * 50_000 for writer in range(8)]
        with ThreadPoolExecutor(8) as pool:
            won = list(pool.map(wins, [uri] * 8, contents))
        assert sum(won) == 1
        assert fs.read(uri) == contents[won.index(True)]

    def test_a_failed_write_leaves_no_file(self, fs, root):
        class Failing(io.BytesIO):
            def read(self, size=-1):
                if self.tell() or size < 0:
                    raise RuntimeError("the source broke")
                return super().read(1000)

        with pytest.raises(RuntimeError, match="the source broke"):
            fs.create(f"{root}/file", Failing(NOISE))
        assert fs.stat(f"{root}/file") is None
        assert list(fs.walk(root)) == []

    def test_seeking_matches_a_file_in_memory(self, fs, root):
        def tour(file):
            buffer = bytearray(10)
            yield file.read(5), file.tell(), file.read(0)
            yield file.seek(1000), file.read(70_000), file.seek(-20, io.SEEK_CUR), file.read(3)
            yield file.seek(-4, io.SEEK_END), file.readinto(buffer), buffer, file.read(1)
            yield file.seek(10**6), file.read(), file.seek(299_000), file.read()

        put(f"{root}/file", NOISE)
        with fs.open(f"{root}/file") as file:
            assert list(tour(file)) == list(tour(io.BytesIO(NOISE)))

    def test_pyarrow_reads_a_row_group(self, fs, root):
        table, stream = pa.table({"a": range(1000), "b": range(1000, 2000)}), io.BytesIO()
        pq.write_table(table, stream, row_group_size=100)
        fs.create(f"{root}/table", stream)
        with fs.open(f"{root}/table") as file:
            group = pq.ParquetFile(file).read_row_group(3, ["b"])
        assert group.to_pydict() == {"b": list(range(1300, 1400))}

    def test_pyav_decodes_a_video_whose_index_is_at_its_end(self, fs, root):
        stream = io.BytesIO()
        with av.open(stream, "w", format="mp4") as movie:
            video = movie.add_stream("mpeg4", rate=25, width=320, height=240)
            for picture in np.random.default_rng(0).integers(0, 256, (9, 240, 320, 3), np.uint8):
                movie.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
            movie.mux(video.encode())
        fs.create(f"{root}/video", stream)
        with io.BufferedReader(fs.open(f"{root}/video")) as file, av.open(file) as movie:
            assert len(list(movie.decode(video=0))) == 9

    def test_forked_children_read_alongside_their_parent(self, fs, root):
        def check(file, start):
            for offset in range(start, start + 15_000, 1000):
                file.seek(offset)
                assert file.read(1000) == NOISE[offset : offset + 1000]

        put(f"{root}/file", NOISE)
        files = [fs.open(f"{root}/file") for _ in range(3)]
        fork = multiprocessing.get_context("fork").Process
        children = [fork(target=check, args=(files[n], n), daemon=True) for n in (1, 2)]
        for child in children:
            child.start()
        check(files[0], 0)
        for child in children:
            child.join(30)
        for file in files:
            file.close()
        assert [child.exitcode for child in children] == [0, 0]
