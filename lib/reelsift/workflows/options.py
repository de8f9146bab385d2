"""Where and how a workflow's jobs run. None of it changes an answer."""

from dataclasses import dataclass

RUNNERS = ("inline", "local", "hadoop", "emr", "spark")
CLUSTERS = ("hadoop", "emr", "spark")


@dataclass(frozen=True)
class Options:
    runner: str | None = None  # mrjob's; None uses every local core
    conf: tuple[str, ...] = ()  # mrjob conf files, later ones winning
    cores: int | None = None  # tasks at once; by default this machine's cores, or 4 on a cluster
    progress: bool = False  # Draw bars on stderr.
    chunk_bytes: int = 128 << 20  # Features in one file, and in one task of the later jobs.

    @property
    def is_cluster(self) -> bool:
        return self.runner in CLUSTERS
