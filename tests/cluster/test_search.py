"""Ingestion and search give the inline runner's answer on every runner, and read no more."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest
import requests

from reelsift import Collection
from reelsift.store import tables
from reelsift.store.store import Store
from tests.cluster.checks import PRESETS, applications, chunks, files, frames, ranking
from tests.footage import scene, write_shots
from tests.store.filesystem_servers import Relay


@pytest.fixture(scope="module")
def yarn_store(hadoop, hdfs_videos):
    store = f"{hadoop}/store"
    Collection(store, runner="hadoop", cores=2, progress=True).ingest(hdfs_videos, PRESETS)
    return store


@pytest.mark.parametrize("preset", PRESETS)
def test_hadoop_ranks_as_inline_does(archive, yarn_store, inline_store, preset):
    before = len(applications())
    found = ranking(yarn_store, archive.topics, preset, "hadoop")
    assert {job["applicationType"] for job in applications()[before:]} == {"MAPREDUCE"}
    assert found == ranking(inline_store, archive.topics, preset)
    assert {hit.shot for hit in found[:2]} == archive.relevant
    assert len(chunks(yarn_store)) == 2  # one from each mapper
    assert files(f"{yarn_store}/work") == set()


def test_spark_ranks_as_inline_does_from_staged_videos(
    archive, hdfs_folder, inline_store, write_conf, tmp_path, monkeypatch
):
    videos = shutil.copytree(archive.videos, tmp_path / "videos")
    write = Store.write

    def hide_videos_then_write(store, name, content):
        """Tasks share this machine's disk, as those of a real cluster would not."""
        if name.endswith("extract/plan"):
            shutil.rmtree(videos)
        write(store, name, content)

    monkeypatch.setattr(Store, "write", hide_videos_then_write)
    # Spark's jars are on the node already, so they need not be uploaded.
    jars = Path(pyspark.__file__).with_name("jars")
    conf = write_conf("spark", jobconf={"spark.yarn.jars": f"local:{jars}/*"})
    before = len(applications())

    Collection(hdfs_folder, runner="spark", conf=conf, cores=2).ingest(videos, "tno-ins")
    found = ranking(hdfs_folder, archive.topics, runner="spark", conf=conf)

    assert [job["applicationType"] for job in applications()[before:]] == ["SPARK", "SPARK"]
    assert not videos.exists()
    assert found == ranking(inline_store, archive.topics)
    assert frames(hdfs_folder) == frames(inline_store)
    assert len(chunks(hdfs_folder)) == 2
    assert files(f"{hdfs_folder}/work") == set()


def needed_bytes(store, chunk):
    """By Parquet's own account: the columns that tno-ins uses, in row groups with a live video."""
    with store.filesystem.open(store.locate(chunk.file.name)) as file:
        parquet = pq.ParquetFile(file)
        return sum(
            column.total_compressed_size
            for number in range(parquet.num_row_groups)
            if chunk.videos.keys() & parquet.read_row_group(number)["video"].to_pylist()
            for column in map(
                parquet.metadata.row_group(number).column, range(parquet.metadata.num_columns)
            )
            if column.path_in_schema.partition(".")[0] in ("video", "time", "descriptors")
        )


def test_a_search_reads_little_more_than_it_needs(archive, hdfs_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROW_GROUP_BYTES", 1 << 19)  # Many row groups from little video.
    collection = Collection(hdfs_folder, runner="inline")
    for video in range(4):
        write_shots(tmp_path / f"{video}.mp4", [scene(video, 640, 480)], seconds=10, rate=1)
    collection.ingest(tmp_path, "tno-ins")
    for video in (0, 2):
        write_shots(tmp_path / f"{video}.mp4", [scene(video, 640, 480)], seconds=3, rate=1)
    collection.ingest(tmp_path, "tno-ins")
    needed = sum(needed_bytes(Store(hdfs_folder), chunk) for chunk in chunks(hdfs_folder))
    assert sum(chunk.size for chunk in chunks(hdfs_folder)) > 1.5 * needed

    # The NameNode sends readers on to the DataNode, and the relay counts what that serves.
    with Relay("localhost:9864") as datanode, monkeypatch.context() as patch:

        def through_relay(_, response):
            if response.is_redirect:
                return response.headers["Location"].replace(datanode.upstream, datanode.address)
            return None

        patch.setattr(requests.Session, "get_redirect_target", through_relay)
        collection.search_topics(archive.topics)
    print(f"{datanode.bytes_served} bytes served of {needed} needed")
    assert needed <= datanode.bytes_served <= 1.2 * needed
