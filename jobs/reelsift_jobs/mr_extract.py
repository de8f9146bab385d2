"""Videos to chunks of per-frame features (TNO 2013, figure 4, left).

    mapper    a batch of spans      ->  chunk name: its receipt;  video id: a span's outcome
    reducer   chunk name or video   ->  the receipt, or the video's whole outcome

Mappers write the chunks themselves, so no descriptor is shuffled.
"""

from collections.abc import Iterator
from typing import Any

from reelsift.features.embedding import Embedding
from reelsift.features.model_files import files_to_ship
from reelsift.workflows.extraction import ExtractPlan, Outcome, Receipt, extract, merge_outcomes
from reelsift.workflows.options import Options
from reelsift.workflows.spans import Span
from reelsift_jobs.base import Job


class Extract(Job):
    PLAN, TASK = ExtractPlan, list[Span]
    SHUFFLED = RESULT = Receipt | Outcome

    def files(self) -> list[str]:
        """Pretrained models travel with the job, since nodes may not reach a hub."""
        is_cluster = Options(self.options.runner).is_cluster
        extractors = [channel.features for channel in self.plan.channels.values() if is_cluster]
        models = {each.model for each in extractors if isinstance(each, Embedding)}
        return [file for model in models for file in files_to_ship(model)]

    def mapper(self, _: None, spans: list[Span]) -> Iterator[tuple[str, Receipt | Outcome]]:
        for record in extract(self.store, self.plan, spans):
            if isinstance(record, Receipt):
                yield record.part.file.name, record
            else:
                yield str(record.video.id), record

    def reducer(self, key: str, values: Iterator[Any]) -> Iterator[tuple[str, Receipt | Outcome]]:
        records = list(values)
        yield key, records[0] if isinstance(records[0], Receipt) else merge_outcomes(records)


JOB = Extract

if __name__ == "__main__":
    JOB.run()
