from typing import Any

import click

from reelsift.cli.options import format_option
from reelsift.cli.output import write_records
lazy from reelsift.evaluation.ranking import means
lazy from reelsift.workflows.evaluating import evaluate_files


@click.command()
@click.argument("run")
@click.argument("truth")
@click.option("-k", "cutoffs", type=click.IntRange(1), multiple=True, help="A cut-off for P@k.")
@click.option("--complete", is_flag=True, help="Also count judged topics or events that RUN lacks.")
@click.option("--limit", type=click.IntRange(1), help="Results a topic. For infAP: 1000.")
@click.option("--thresholds", metavar="FILE", help="A MED threshold table, for NDC and R0.")
@click.option("--trial-index", metavar="FILE", help="A MED table of each trial's event.")
@format_option()
def eval_command(run: str, truth: str, layout: str, **options: Any) -> None:
    """Score RUN against TRUTH by topic or event, then give the means.

    \b
    RUN                         TRUTH              Measures
    a TREC run, XML or hits     trec_eval qrels    AP, P@k
    a TREC run, XML or hits     sample_eval qrels  extended infAP
    a MED detection table       a MED Ref table    AP, pMiss@TER, pFA, NDC, R0
    detect's JSON or CSV hits   a label table      the same
    """
    subject, measures = evaluate_files(run, truth, **options)
    overall = means(measures)
    rows = [{subject: name} | values for name, values in (*measures.items(), ("all", overall))]
    write_records(rows, list(rows[0]), layout)
    if layout == "table":
        title, name = ("MAP", "AP") if "AP" in overall else ("Mean infAP", "infAP")
        print(f"\n{title} {overall[name]:.4f}")
