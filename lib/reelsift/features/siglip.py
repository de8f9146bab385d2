"""The two towers of a SigLIP model (Zhai et al. 2023): all that needs PyTorch.

Drivers and tasks fork, and neither CUDA nor a pool of threads survives that. So a process that
loads a tower computes on the CPU, and only the children that decode move it to a GPU.
"""

import logging
import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from reelsift.arrays import Array
from reelsift.errors import InputError, needing
from reelsift.features.model_files import model_folder

os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # Ask for a GPU without starting CUDA.
with needing("neural"):
    import torch
    import transformers

log = logging.getLogger(__name__)

TEXTS_AT_ONCE = 16

# Loading changes PyTorch's global settings, and one call of a tower already fills the cores.
_turn = threading.Lock()


def embed_picture(model: str, picture: Array) -> Array:
    """The unit vector of an RGB picture. One at a time, so that none depends on its batch."""
    with _turn:
        tower = _vision_tower(model)
    if _may_use_gpu and tower.device.type == "cpu" and torch.cuda.is_available():
        tower.to(f"cuda:{os.getpid() % torch.cuda.device_count()}")
    side = tower.config.image_size
    shrinks = min(picture.shape[:2]) > side
    square = cv2.resize(
        picture, (side, side), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )
    pixels = torch.from_numpy(square).to(tower.device).permute(2, 0, 1)[None] / 127.5 - 1
    return _unit_vectors(tower, pixel_values=pixels.to(tower.dtype))[0]


def embed_texts(model: str, texts: Sequence[str]) -> Array:
    """(texts, size) unit vectors."""
    with _turn:
        tokenizer, tower = _text_tower(model)
        length = tower.config.max_position_embeddings
        # The models learned from lower-case text, padded to the full length.
        tokens = tokenizer(
            list(map(str.lower, texts)), padding="max_length", max_length=length, truncation=True
        )
    for text, own in zip(texts, tokens.input_ids, strict=True):
        if own[-2] != tokenizer.pad_token_id:
            log.warning("The model reads only the first 50 or so words of “%.40s…”.", text)
    batches = torch.tensor(tokens.input_ids).split(TEXTS_AT_ONCE)
    return np.concatenate([_unit_vectors(tower, input_ids=batch) for batch in batches])


def vector_size(model: str) -> int:
    with _turn:
        return _vision_tower(model).config.hidden_size


def _unit_vectors(tower: Any, **inputs: Any) -> Array:
    with _turn, torch.inference_mode():
        return torch.nn.functional.normalize(tower(**inputs).pooler_output.float()).cpu().numpy()


@cache
def _vision_tower(model: str) -> Any:
    return _load(transformers.SiglipVisionModel, model_folder(model))


@cache
def _text_tower(model: str) -> tuple[Any, Any]:
    folder = model_folder(model)
    tower = _load(transformers.SiglipTextModel, folder)
    return transformers.AutoTokenizer.from_pretrained(folder), tower


def _load(kind: Any, folder: Path) -> Any:
    transformers.logging.set_verbosity_error()  # It would list the other tower's weights as unused.
    transformers.logging.disable_progress_bar()
    # bfloat16 is twice as fast where the hardware has it, and many times slower elsewhere.
    is_native = torch.cuda.is_available() or torch.ops.mkldnn._is_mkldnn_bf16_supported()
    dtype = torch.bfloat16 if is_native else torch.float32
    try:
        tower, loaded = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{folder} does not load as a SigLIP model: {error}") from error
    if loaded["missing_keys"]:  # transformers would fill them with random numbers.
        raise InputError(f"{folder} is not a SigLIP model of fixed resolution; name one that is")
    return tower


def _after_fork() -> None:
    global _may_use_gpu
    _may_use_gpu = not _had_cuda
    torch.set_num_threads(1)  # Tasks fill the cores.


def _before_fork() -> None:
    global _had_cuda
    _had_cuda = _had_cuda or torch.cuda.is_initialized()


_may_use_gpu = _had_cuda = False
os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
