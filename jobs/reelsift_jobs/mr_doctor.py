"""A health check of the workers.

mapper    nothing    ->  host: what it found there
reducer   one host   ->  its worst checkup
"""

from collections.abc import Iterator

from reelsift.workflows.doctor import Checkup, DoctorPlan, check_worker
from reelsift_jobs.base import Job


class Doctor(Job):
    PLAN, TASK, SHUFFLED, RESULT = DoctorPlan, int, Checkup, Checkup

    def mapper(self, _: None, task: int) -> Iterator[tuple[str, Checkup]]:
        checkup = check_worker(self.store, self.options.folder, self.plan)
        yield checkup.host, checkup

    def reducer(self, host: str, checkups: Iterator[Checkup]) -> Iterator[tuple[str, Checkup]]:
        yield host, max(checkups, key=lambda checkup: len(checkup.problems))


JOB = Doctor

if __name__ == "__main__":
    JOB.run()
