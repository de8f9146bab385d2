"""The real model, through the API."""

import json
import subprocess
import sys

import numpy as np
import pytest

from reelsift import Collection, Example, InputError
from reelsift.features.model_files import model_folder
from reelsift.formats.kits import Kit
from reelsift.kernels.products import ZERO
from reelsift.presets import load_preset
from reelsift.search.vectors import unit
from tests.events import sound, write_clip
from tests.footage import SHARED, needs_shared, write_image, write_shots

transformers = pytest.importorskip("transformers")

EMBEDDING = load_preset("neural").channels[1]


def test_bytes_give_the_cosines_of_the_plain_float_model(pictures):
    folder, texts = model_folder(EMBEDDING.features.model), ["a cat", "a rocket on its pad"]
    processor = transformers.AutoProcessor.from_pretrained(folder)
    images = [pictures["cat"], pictures["rocket"]]
    inputs = processor(images, texts, padding="max_length", max_length=64, return_tensors="pt")
    plain = transformers.AutoModel.from_pretrained(folder).requires_grad_(False)(**inputs)
    rows = [EMBEDDING.extract(image).items["descriptors"][0] for image in images]
    cosines = unit(np.array(rows, float) - ZERO) @ EMBEDDING.features.describe_texts(texts).T
    np.testing.assert_allclose(cosines, plain.image_embeds @ plain.text_embeds.T, atol=0.008)


def test_adding_it_embeds_each_still_shot_once_and_redoes_nothing(films):
    now, sift = films.collection._published(), load_preset("neural").channels[0]
    for stage in (sift.features_stage, sift.searched_stage(now.vocabularies)):
        assert now.parts(stage) == films.before.parts(stage) != []
    assert sum(sum(part.videos.values()) for part in now.parts(EMBEDDING.features_stage)) == 8


@pytest.mark.parametrize(
    ("text", "shot"),
    [("a cup of coffee", "home_2"), ("A WOMAN IN A SPACE SUIT", "space_1"), ("塔", "garden_1")],
)
def test_words_find_their_shot(films, text, shot):
    assert films.collection.search_text(text)[0].shot == shot


@pytest.mark.parametrize(
    ("text", "alone"),
    [("a flower without a rocket", "garden_2"), ("a rocket, no flower", "space_2")],
)
def test_a_shot_with_what_is_ruled_out_sinks(films, text, alone):
    hits, plain = map(films.collection.search_text, (text, " ".join(text.split()[:2])))
    assert hits[0].shot == alone
    assert "both_1" in [hit.shot for hit in plain[:2]]
    after, before = ({hit.shot: hit.score for hit in each}["both_1"] for each in (hits, plain))
    assert after < before


def test_a_clip_is_ruled_out_by_any_of_its_shots(films):
    kits = {"any": Kit("A cat"), "only": Kit("A cat without coffee")}
    hits = films.collection.detect_kits(kits, top=5)
    scores = {(hit.query, hit.shot): hit.score for hit in hits}
    assert next(hit.shot for hit in hits if hit.query == "only") == "pet"
    assert scores["only", "home"] < scores["any", "home"] / 2
    assert "radio" not in {hit.shot for hit in hits}


def test_the_semantic_chain_takes_any_phrase_as_a_concept(films):
    pytest.importorskip("en_core_web_sm")
    hits = films.collection.detect_kits({"kit": Kit("A cat without coffee")}, concepts="neural")
    assert hits[0].shot == "pet"
    assert len(hits) == 5


def test_marks_refine_a_search_by_words(films):
    first, second, *_ = films.collection.search_text("a cat")
    hits = films.collection.search_text("a cat", right=[second], wrong=[first])
    assert hits[0].shot == second.shot
    assert first.shot not in [hit.shot for hit in hits]


def test_pictures_are_verified_and_a_featureless_one_still_finds_its_like(films, pictures):
    whole = np.ones((240, 320), bool)
    hits = films.collection.search(Example("x", pictures["coffee"], whole), preset="neural")
    assert (hits[0].shot, hits[0].verified) == ("home_2", True)
    orange = np.full((240, 320, 3), (240, 110, 30), np.uint8)
    hits = films.collection.search(Example("x", orange, whole), preset="neural")
    assert hits
    assert not any(hit.verified for hit in hits)


def test_the_match_job_gives_the_same_hits(films, pictures):
    as_jobs = Collection(films.store, runner="inline")
    for collection in (as_jobs, films.collection):
        example = Example("x", pictures["cat"], np.ones((240, 320), bool))
        found = collection.search(example, preset="neural"), collection.search_text("no-go cat")
        if collection is as_jobs:
            expected = found
    assert found == expected


def test_the_command_searches_by_words_quietly(films, cli):
    done = cli("search", "--store", films.store, "--text", "a flower", "--format", "json")
    assert json.loads(done.stdout.splitlines()[0])["shot"] == "garden_2"
    assert not done.stderr


def test_it_learns_from_pictures(films, pictures, tmp_path):
    for name in ("cat", "rocket"):
        for n in range(3):
            write_image(tmp_path / f"labels/{name}/{n}.png", pictures[name][20 * n :, 30 * n :])
    for name in ("cat", "rocket"):
        write_shots(tmp_path / f"videos/{name}.mp4", [pictures[name][:, ::-1].copy()])
    collection = Collection(tmp_path / "store")
    collection.ingest(tmp_path / "videos", "neural")
    training = collection.train(tmp_path / "labels", "things", preset="neural")
    assert training.features[-2:] == ["embedding", "embedding by label"]
    hits = collection.detect("things", preset="neural", top=1)
    assert [(hit.query, hit.shot) for hit in hits] == [("cat", "cat"), ("rocket", "rocket")]


def test_a_store_of_sound_alone_has_no_hits(tmp_path):
    collection = Collection(tmp_path / "store")
    collection.ingest(write_clip(tmp_path / "radio.mka", samples=sound(0, 300)), "neural")
    assert collection.search_text("a cat without a hat") == []


def test_too_many_words_and_a_wrong_model_are_named(films, archive, tmp_path, caplog):
    assert films.collection.search_text("a cat " * 50)[0].shot in ("home_1", "pet_1")
    assert "reads only the first" in caplog.text
    preset = tmp_path / "own.toml"
    preset.write_text(
        f'scorer.kind = "similarity"\n[[channels]]\nfeatures.kind = "embedding"\n'
        f'features.model = "{tmp_path}"'
    )
    with pytest.raises(InputError, match="does not load as a SigLIP model"):
        Collection(tmp_path / "store").ingest(archive.videos, str(preset))


def test_the_core_loads_neither_pytorch_nor_spacy(archive, tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'spacy']));"
        "from reelsift.cli.main import main; main()"
    )
    ingest = [sys.executable, "-c", program, "ingest", archive.videos, "--store", tmp_path]
    subprocess.run(ingest, check=True)
    done = subprocess.run([*ingest, "--preset", "neural"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install '.[neural]'" in done.stderr


@needs_shared
def test_negation_on_real_clips(tmp_path):
    rows = [line.split(",") for line in (SHARED / "data/events/sources.csv").read_text().split()]
    kinds = {"v_Biking": "bicycle", "v_riding": "horse", "v_Drumming": None, "v_Surfing": None}
    clips = {
        str(SHARED / "data/events" / clip): shown
        for kind, shown in kinds.items()
        for clip in [row[0] for row in rows if row[2].startswith(kind)][:3]
    }
    collection = Collection(tmp_path)
    collection.ingest(list(clips), "neural")
    for unwanted, left in (("bicycle", "horse"), ("horse", "bicycle")):
        hits = collection.detect_kits({"riding": Kit(f"Riding without a {unwanted}")}, top=3)
        assert [clips[hit.video] for hit in hits] == [left] * 3
