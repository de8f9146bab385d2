import os
import shutil
import signal
import time

import numpy as np
import pytest

from reelsift import Collection, InputError, ReelsiftError
from reelsift.store.store import Store
from reelsift.workflows import children, extraction, spans
from tests.footage import paste, scene, write_image, write_shots, write_video

BOTH = ["tno-ins", "instances"]


@pytest.fixture
def videos(archive, tmp_path):
    return shutil.copytree(archive.videos, tmp_path / "videos")


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path / "store")


def names(videos):
    return sorted(os.path.basename(video.path) for video in videos)


def best(collection, archive, preset=None):
    return {hit.shot for hit in collection.search_topics(archive.topics, preset=preset, top=2)}


def test_only_what_is_new_or_changed_is_read(archive, videos, collection):
    assert names(collection.ingest(videos, BOTH).videos) == ["a.mp4", "b.mp4", "c.mp4"]
    again = collection.ingest(videos, BOTH)
    assert (again.videos, again.snapshot) == ((), 1)
    write_shots(videos / "a.mp4", [scene(50)])
    write_shots(videos / "d.mp4", [paste(scene(51), archive.badge, 9, 9)])
    assert names(collection.ingest(videos, dry_run=True).videos) == ["a.mp4", "d.mp4"]
    assert collection.status().snapshot == 1
    assert names(collection.ingest(videos).videos) == ["a.mp4", "d.mp4"]
    for preset in BOTH:
        assert best(collection, archive, preset) == {"c_4", "d_1"}


def test_a_new_preset_reaches_old_videos_and_a_missing_one_loses_nothing(
    archive, videos, collection, caplog
):
    collection.ingest(videos, "tno-ins")
    (videos / "a.mp4").rename(videos.parent / "away")
    assert names(collection.ingest(videos / "b.mp4", "instances").refused) == ["a.mp4"]
    assert best(collection, archive, "tno-ins") == archive.relevant
    assert "c_4" in best(collection, archive)
    assert "leaves out 1" in caplog.text
    (videos.parent / "away").rename(videos / "a.mp4")
    collection.ingest(videos / "b.mp4")
    assert best(collection, archive) == archive.relevant


def test_namesakes_stay_apart_and_other_files_are_passed_over(archive, videos, collection):
    shutil.copytree(archive.videos, videos / "copy")
    for name in ("a.srt", "notes.txt", "._a.mp4", ".hidden.mp4"):
        (videos / name).write_text("no video")
    result = collection.ingest(videos, "tno-ins")
    assert (len(result.videos), result.refused) == (6, ())
    hits = collection.search_topics(archive.topics, top=4)
    assert len({hit.video for hit in hits}) == len({hit.shot for hit in hits}) == 4


def test_a_name_that_is_not_utf8_costs_only_its_file(videos, collection):
    shutil.copy(videos / "a.mp4", os.fsencode(videos) + b"/caf\xe9.mp4")
    assert [video.reason[:8] for video in collection.ingest(videos, "tno-ins").refused] == [
        "bad_name"
    ]
    assert collection.ingest(videos, "tno-ins").videos == ()


def test_given_shots_name_the_hits_and_stay_given(archive, videos, collection, tmp_path):
    table = tmp_path / "shots.csv"
    table.write_text(
        "video,shot_id,start_s,end_s\na.mp4,before,0,1\na.mp4,blink,1.42,1.44\na.mp4,late,7,8"
    )
    collection.ingest(videos, "tno-ins")
    (video,) = collection.ingest(videos, "tno-ins", shots=table).videos
    assert (video.status, video.reason[:6]) == ("partial", "short:")
    assert collection.ingest(videos, "tno-ins").videos == ()
    assert best(collection, archive) == {"blink", "c_4"}


@pytest.mark.parametrize(
    ("fault", "cause", "is_retried"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGBUS), "crashed", False),
        (lambda: time.sleep(60), "hung", False),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed", True),
    ],
)
def test_a_decoder_that_dies_costs_only_its_file(
    archive, videos, collection, monkeypatch, fault, cause, is_retried
):
    decode = extraction.describe_span

    def faulty(channels, span, pulse):
        for count, result in enumerate(decode(channels, span, pulse)):
            if count == 2 and span.location.endswith("a.mp4"):  # after the badge was stored
                signal.signal(signal.SIGBUS, signal.SIG_DFL)
                fault()
            yield result

    with monkeypatch.context() as patch:
        patch.setattr(extraction, "describe_span", faulty)
        patch.setattr(children, "PATIENCE", 2)
        (refused,) = collection.ingest(videos, BOTH).refused
    assert refused.reason.startswith(cause)
    for preset in BOTH:
        hits = collection.search_topics(archive.topics, preset=preset)
        assert hits[0].shot == "c_4"
        assert refused.path not in {hit.video for hit in hits}
    assert bool(collection.ingest(videos).videos) == is_retried
    collection.ingest(videos, retry=True)
    assert best(collection, archive) == archive.relevant


def test_a_damaged_file_keeps_what_decodes(archive, videos, collection):
    content = bytearray((videos / "a.mp4").read_bytes())
    at = len(content) * 7 // 10
    content[at : at + 3000] = bytes(3000)
    (videos / "a.mp4").write_bytes(content)
    statuses = {
        os.path.basename(v.path): v.status for v in collection.ingest(videos, "tno-ins").videos
    }
    assert statuses == {"a.mp4": "partial", "b.mp4": "ok", "c.mp4": "ok"}
    assert "a_2" in best(collection, archive)


def test_a_bug_fails_the_run_with_its_cause_and_leaves_nothing(
    videos, collection, monkeypatch, tmp_path
):
    monkeypatch.setattr(extraction, "describe_span", lambda *_: 1 / 0)
    with pytest.raises(ReelsiftError, match="ZeroDivisionError"):
        collection.ingest(videos)
    assert [path for path in (tmp_path / "store").rglob("*") if path.is_file()] == []


def test_racing_runs_lose_and_double_nothing(archive, videos, collection, monkeypatch, tmp_path):
    publish = Store.publish

    def overtaken(*arguments):
        monkeypatch.setattr(Store, "publish", publish)
        Collection(tmp_path / "store").ingest([videos / "b.mp4", videos / "c.mp4"], "instances")
        return publish(*arguments)

    monkeypatch.setattr(Store, "publish", overtaken)
    assert collection.ingest([videos / "a.mp4", videos / "c.mp4"], "tno-ins").snapshot == 2
    calm = Collection(tmp_path / "calm")
    calm.ingest(videos, "tno-ins")
    assert collection.search_topics(archive.topics, preset="tno-ins") == calm.search_topics(
        archive.topics
    )
    assert best(collection, archive, "instances") == archive.relevant


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_video_split_over_tasks_gives_the_same_shots_and_scores(tmp_path, monkeypatch, suffix):
    lengths = np.random.default_rng(0).choice([1, 3, 12, 45], 30)
    frames = [
        scene(n, 176, 96)[:, x : x + 128].copy()
        for n, length in enumerate(lengths)
        for x in range(length)
    ]
    video, image = (
        write_video(tmp_path / f"a{suffix}", frames),
        write_image(tmp_path / "q.png", scene(9, 176, 96)),
    )
    whole, split = Collection(tmp_path / "whole"), Collection(tmp_path / "split", cores=2)
    whole.ingest(video, "tno-ins")
    for name, value in {
        "SMALL_FILE": 0,
        "SHORTEST_SPAN": 3,
        "SPAN_COST": 1,
        "LEAST_BATCH_COST": 1,
    }.items():
        monkeypatch.setattr(spans, name, value)
    split.ingest(video, "tno-ins")
    assert len(list((tmp_path / "split").rglob("*.parquet"))) == 8
    assert split.status().videos == whole.status().videos
    assert split.search(image) == whole.search(image)


def test_black_bars_do_not_match(tmp_path, collection):
    def boxed(grey):
        return paste(
            np.zeros((192, 256, 3), np.uint8), np.full((90, 120, 3), grey, np.uint8), 60, 50
        )

    write_shots(tmp_path / "videos/a.mp4", [boxed(200), scene(0)])
    collection.ingest(tmp_path / "videos", "tno-ins")
    query = write_image(tmp_path / "q.png", paste(scene(1), boxed(200)[:150, :200], 20, 20))
    assert "a_1" not in {hit.shot for hit in collection.search(query)}
    with pytest.raises(InputError, match="no keypoints"):
        collection.search(write_image(tmp_path / "bars.png", boxed(180)))


@pytest.mark.parametrize("preset", ["instances", "nii-tree", "nii-glocal", "nii-knn"])
def test_a_store_of_blank_video_finds_nothing_and_then_grows(archive, tmp_path, collection, preset):
    collection.ingest(write_shots(tmp_path / "blank.mp4", [0 * scene(0)]), preset)
    assert collection.search_topics(archive.topics) == []
    collection.ingest(archive.videos, preset)
    assert collection.search_topics(archive.topics)
