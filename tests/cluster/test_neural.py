import torch
import transformers

from reelsift import Collection

# The folder is relative to the driver's, so tasks can have the model only if it travels.
PRESET = """
scorer.kind = "similarity"
channels = [{ features = { kind = "embedding", model = "small-model" } }]
"""


def test_a_model_travels_with_its_job(archive, hdfs_videos, hdfs_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 96, "intermediate_size": 96, "num_hidden_layers": 1}
    config = transformers.SiglipConfig(text_config=sizes, vision_config=sizes)
    transformers.SiglipModel(config).save_pretrained("small-model")
    (tmp_path / "small.toml").write_text(PRESET)
    Collection(hdfs_folder, runner="hadoop", cores=1).ingest(hdfs_videos, "small.toml")
    Collection("store").ingest(hdfs_videos, "small.toml")
    hits = Collection(hdfs_folder).search(archive.image)
    assert hits == Collection("store").search(archive.image) != []
