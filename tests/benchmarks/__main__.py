"""Run `bench_NAME.run(scratch)` for each NAME given, or for all. Prints Markdown."""

import logging
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.footage import SHARED

if not SHARED.is_dir():
    sys.exit("The benchmarks need the evaluation data in ../shared/data.")
logging.disable(logging.WARNING)
every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
for name in sys.argv[1:] or every:
    benchmark = import_module(f"tests.benchmarks.bench_{name}")
    print(f"\n## {benchmark.__doc__.splitlines()[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark.run(Path(scratch))
