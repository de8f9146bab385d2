"""Learning a vocabulary in rounds of the codebook job. No task holds the whole sample."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reelsift.arrays import Array, Columns, Ragged, concatenate, take
from reelsift.codebooks import greedy_rsc, kmeans
from reelsift.codebooks.codebook import Codebook
from reelsift.codebooks.tree import VocabularyTree
from reelsift.kernels.grouping import group_by
from reelsift.store.records import File, Part, Vocabulary
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, write_table
from reelsift.workflows.batches import part_batches
from reelsift.workflows.children import report_progress
from reelsift.workflows.launch import Launcher
from reelsift.workflows.parcels import open_parcel

LEAST_SAMPLE = 100_000  # Upper levels are cheap, and everything below depends on them.


class Round(Struct, frozen=True):
    codebook: Codebook
    tree: File | None  # the levels so far
    shape: tuple[int, ...]  # of the levels to add; none, to move the last level's centres
    share: float  # of all descriptors, to sample
    edges: tuple[int, ...]  # where each branch starts among the last level's nodes, and the end


def learn_vocabulary(
    launcher: Launcher, codebook: Codebook, chunks: Sequence[Part], folder: str
) -> Vocabulary:
    descriptors = count_descriptors(chunks)
    store, tasks = launcher.store, part_batches(chunks, launcher)
    levels: list[Array] = []
    for plan in _rounds(codebook, descriptors):
        tree = save_tree(store, launcher.work, levels) if levels else None
        branches = len(plan.edges) - 1
        records = dict(launcher.run("codebook", replace(plan, tree=tree), tasks, branches))
        learned = [open_parcel(store, records[branch], list[Array]) for branch in range(branches)]
        levels = levels if plan.shape else levels[:-1]
        levels += map(np.concatenate, zip(*learned, strict=True))
    return Vocabulary(save_tree(store, folder, levels), descriptors)


def count_descriptors(parts: Iterable[Part]) -> int:
    return sum(sum(part.videos.values()) for part in parts)


def save_tree(store: Store, folder: str, levels: Sequence[Array]) -> File:
    return write_table(store, folder, (Ragged.flat({"centre": level}) for level in levels))


def load_tree(store: Store, file: File | None, beam: int = 1) -> VocabularyTree:
    groups = read_row_groups(store, file) if file else []
    return VocabularyTree([group.rows["centre"] for group in groups], beam)


def _rounds(codebook: Codebook, descriptors: int) -> Iterator[Round]:
    """Each round adds as many levels as one node's sample allows."""
    shape, nodes, budget = codebook.shape(descriptors), 1, codebook.samples_per_task

    def plan(added: tuple[int, ...], sample: int) -> Round:
        branches = max(min(math.ceil(sample / budget), nodes), 1)
        edges = tuple(nodes * branch // branches for branch in range(branches + 1))
        return Round(codebook, None, added, sample / max(descriptors, 1), edges)

    while shape:
        wants = [math.prod(shape[:n]) * codebook.samples_per_word for n in range(1, len(shape) + 1)]
        depth = max(sum(want <= budget for want in wants), 1)
        added, shape = shape[:depth], shape[depth:]
        sample = min(max(nodes * wants[depth - 1], min(LEAST_SAMPLE, budget)), descriptors)
        yield plan(added, min(sample, nodes * budget))
        is_overfull, nodes = sample > nodes * budget, nodes * math.prod(added)
        if is_overfull:  # It began from part of its sample; now mappers sum over all of it.
            yield from [plan((), sample)] * codebook.iterations


def sample_branches(store: Store, plan: Round, chunks: Sequence[Part]) -> list[Columns]:
    """For each branch, its share of these chunks' sample, or that share's sums per centre."""
    tree, samples = load_tree(store, plan.tree), []
    for chunk in chunks:
        for group in read_row_groups(store, chunk.file, ["video", "descriptors"], chunk.videos):
            lots = kmeans.lots(group.items["descriptors"])
            drawn = lots < plan.share
            vectors = plan.codebook.embed(group.items["descriptors"][drawn])
            samples.append({"lot": lots[drawn], "vector": vectors})
            report_progress()
    sample = concatenate(samples)
    sample["node"] = tree.assign(sample["vector"])
    if not plan.shape:
        totals, counts = kmeans.sums(sample["vector"], sample["node"], len(tree))
        return [
            take({"total": totals, "count": counts}, slice(*run)) for run in pairwise(plan.edges)
        ]
    order, offsets = group_by(sample["node"], len(tree))
    return [take(sample, order[offsets[a] : offsets[b]]) for a, b in pairwise(plan.edges)]


def learn_branch(store: Store, plan: Round, branch: int, shares: Iterable[Columns]) -> list[Array]:
    """A branch's part of each new level, or of the last level with its centres moved."""
    first, end = plan.edges[branch : branch + 2]
    levels = load_tree(store, plan.tree).levels
    if not plan.shape:
        totals = counts = np.zeros(1, np.int64)
        for share in shares:
            totals, counts = totals + share["total"], counts + share["count"]
        return [kmeans.means(totals, counts, levels[-1][first:end])]
    sample = concatenate(list(shares))
    # This both shuffles the sample and drops the copies that still scenes make.
    sample = take(sample, np.unique(sample["lot"], return_index=True)[1])
    root = np.zeros((1, sample["vector"].shape[1]), np.uint8)
    parents = levels[-1][first:end] if levels else root
    vectors, codebook, seeds = sample["vector"], plan.codebook, None
    if codebook.seeding == "greedy-rsc" and not levels and len(vectors) > plan.shape[0]:
        seeds = greedy_rsc.seeds(vectors, plan.shape[0])
    nodes = sample["node"] - first
    return kmeans.grow(vectors, nodes, parents, plan.shape, codebook.iterations, seeds)
