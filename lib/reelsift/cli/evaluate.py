import logging

import click

from reelsift.cli.options import format_option
from reelsift.cli.output import write_records
from reelsift.errors import InputError

log = logging.getLogger(__name__)


@click.command("eval")
@click.argument("run")
@click.argument("truth")
@click.option("-k", "cutoffs", type=click.IntRange(1), multiple=True, help="A cut-off for P@k.")
@click.option("--complete", is_flag=True, help="Count judged topics that RUN lacks as 0.")
@format_option()
def evaluate(run: str, truth: str, cutoffs: tuple[int, ...], complete: bool, layout: str) -> None:
    """Score a TREC run against qrels: AP and P@k by topic, then their means."""
    from reelsift.evaluation.ranking import CUTOFFS, means, measure
    from reelsift.formats.trec import read_qrels, read_run

    rankings, relevant = read_run(run), read_qrels(truth)
    if rankings.keys().isdisjoint(relevant):
        raise InputError(f"{run} and {truth} have no topic in common; check the topics' names")
    if complete:
        rankings = {topic: rankings.get(topic, []) for topic in relevant}
    for topics, fate in (
        (relevant.keys() - rankings.keys(), "Judged but not in the run, so left out"),
        (rankings.keys() - relevant.keys(), "In the run but not judged, so left out"),
    ):
        if topics:
            log.warning("%s: %s.", fate, ", ".join(sorted(topics)))
    measures = measure(rankings, relevant, cutoffs or CUTOFFS)
    overall = means(measures)
    rows = [{"topic": topic} | values for topic, values in (*measures.items(), ("all", overall))]
    write_records(rows, list(rows[0]), layout)
    if layout == "table":
        print(f"\nMAP {overall['AP']:.4f}")
