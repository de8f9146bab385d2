from reelsift import Collection
from tests.events import nearly

# Small, since its ingestion is not what is tested here.
PRESET = """
[[channels]]
features = { kind = "dense-motion" }
index = { codebook = { words = 16 }, encoding = { kind = "vlad" } }

[[channels]]
features = { kind = "mfcc" }
index = { codebook = { words = 16 }, encoding = { kind = "bag-of-words" } }

[detector]
classifier = { kind = "linear" }
"""


def test_train_and_score_on_yarn_equal_inline(events, hdfs_folder, tmp_path):
    preset = tmp_path / "small.toml"
    preset.write_text(PRESET)
    inline = Collection(tmp_path / "store", runner="inline")
    for collection in (inline, Collection(hdfs_folder)):
        collection.ingest([events.labels.parent, events.unseen], str(preset))
    on_yarn = Collection(hdfs_folder, runner="hadoop", cores=2)
    for collection in (inline, on_yarn):
        collection.train(events.labels, "moves", preset=str(preset))
    hits = on_yarn.detect("moves")
    assert hits == nearly(inline.detect("moves"))
    assert all(hit.query in hit.shot for hit in hits if hit.rank == 1)
