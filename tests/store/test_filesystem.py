import pytest

from reelsift.errors import InputError
from reelsift.store.filesystem import canonical, filesystem_for, task_environment
from tests.store.filesystem_contract import Contract, put


class TestLocalDisk(Contract):
    @pytest.fixture
    def root(self, tmp_path):
        return str(tmp_path / "root")

    def test_a_file_in_place_of_a_folder_is_not_taken_for_a_rival(self, root):
        put(f"{root}/file")
        with pytest.raises(NotADirectoryError):
            put(f"{root}/file/below")

    def test_walk_follows_links_but_not_in_circles(self, fs, root, tmp_path):
        put(f"{root}/own")
        put(f"{tmp_path}/elsewhere/linked")
        (tmp_path / "root/link").symlink_to(tmp_path / "elsewhere")
        (tmp_path / "root/circle").symlink_to(root)
        (tmp_path / "root/dangling").symlink_to(tmp_path / "missing")
        assert {entry.uri for entry in fs.walk(root)} == {f"{root}/own", f"{root}/link/linked"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("file:///a/b/../c/", "/a/c"),
        ("S3://bucket/A b/", "s3://bucket/A b"),
        ("hdfs:///a/", "hdfs:///a"),
        ("hdfs:///", "hdfs://"),
    ],
)
def test_canonical(given, expected):
    assert canonical(given) == expected


def test_an_unknown_scheme_is_told_the_known_ones():
    with pytest.raises(InputError, match=r"gs://bucket: .*hdfs://.*s3://"):
        filesystem_for("gs://bucket")


def test_local_paths_need_no_environment():
    assert task_environment(["/videos"]) == {}
