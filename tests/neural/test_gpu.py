"""Decoding children on a CUDA GPU. The weights are random, so that no download is needed."""

import numpy as np
import pytest

from reelsift.workflows.children import guarded

transformers = pytest.importorskip("transformers")
siglip = pytest.importorskip("reelsift.features.siglip")
torch = siglip.torch


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_children_embed_on_the_gpu_as_the_plain_model_does_on_the_cpu(tmp_path):
    torch.manual_seed(0)
    plain = transformers.SiglipVisionModel(transformers.SiglipVisionConfig()).eval()
    plain.save_pretrained(tmp_path)
    blocks = np.random.default_rng(0).integers(0, 256, (6, 4, 4, 3), np.uint8)
    pictures = blocks.repeat(56, axis=1).repeat(56, axis=2)
    with torch.inference_mode():
        pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2) / 127.5 - 1
        expected = torch.nn.functional.normalize(plain(pixels).pooler_output).numpy()

    def embed(index, pulse):
        yield siglip.embed_picture(str(tmp_path), pictures[index]), torch.cuda.memory_allocated()

    for _ in range(2):  # A query between two ingestions must not spoil the second.
        query = siglip.embed_picture(str(tmp_path), pictures[0])
        found = dict(guarded(embed, range(6), children=3))
        vectors, on_gpu = zip(*(found[index] for index in range(6)), strict=True)
        assert min(on_gpu) > 100e6
        assert not torch.cuda.is_initialized()
        cosines = np.array([query, *vectors]) @ expected.T
        np.testing.assert_allclose(cosines, expected[[0, *range(6)]] @ expected.T, atol=0.01)
