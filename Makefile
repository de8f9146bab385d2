PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo develop test lint test-cluster bench clean-kernels

demo: .venv/core.installed
	$(BIN)/reelsift demo

develop: .venv/dev,neural,spark,text,web.installed

# Tests skip without Chromium, ffmpeg or the data of `reelsift language`.
test: lint
	$(BIN)/pytest -q -n 2 --dist loadscope

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Needs Java 25, Maven 3.10 and iproute2. The bootstrap test installs packages, so it runs outside.
test-cluster: develop
	$(BIN)/pytest -q tests/cluster/test_emr_bootstrap.py
	trap 'deploy/hadoop/cluster stop' EXIT; \
	deploy/hadoop/cluster start && deploy/hadoop/cluster run $(BIN)/pytest -q tests/cluster

# Some of them: make bench ONLY="kernels ingest"
bench: develop .venv/bench.installed
	$(BIN)/python -m tests.benchmarks $(ONLY)

# numba recompiles a kernel when its own file changes, but not when a helper's file does.
clean-kernels:
	find lib -name '*.nb[ci]' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

# OpenTimelineIO, which checks our EDL, is compiled here, and would pick the first Python it finds.
.venv/%.installed: export CMAKE_ARGS = -DPYTHON_EXECUTABLE=$(abspath $(BIN)/python)
.venv/%.installed: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
