"""These tests run inside the single-node Hadoop: deploy/hadoop/cluster run pytest tests/cluster"""

import os
import uuid

import pytest

from reelsift.store.filesystem import filesystem_for

INSIDE = "REELSIFT_HADOOP_NAMESPACE" in os.environ

# It installs packages, and no index can be reached from inside. Run it with plain pytest.
collect_ignore = ["test_emr_bootstrap.py"] if INSIDE else []


@pytest.fixture(scope="session")
def hadoop():
    if not INSIDE:
        pytest.fail(
            "no Hadoop: run `deploy/hadoop/cluster start`, then "
            "`deploy/hadoop/cluster run pytest tests/cluster`",
            pytrace=False,
        )


@pytest.fixture
def hdfs_folder(hadoop):
    """The hdfs:/// URI of an unused folder."""
    folder = f"hdfs:///tests/{uuid.uuid4().hex}"
    yield folder
    filesystem_for(folder).delete(folder)
