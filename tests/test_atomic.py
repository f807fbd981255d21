import os

import pytest

from rjacgh._util.atomic import has_stamp, replacing
from rjacgh.errors import InputError


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "table"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as partial:
        partial.write_text("half")
        raise ZeroDivisionError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "table", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link, force=True) as partial:
        partial.write_text("new")
    assert link.is_symlink() and path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600


def test_only_an_unchanged_file_of_ours_gives_way(tmp_path):
    def write(text, **options):
        with replacing(path, **options) as partial:
            partial.write_text(text)

    (path := tmp_path / "table").touch()
    write("first")
    write("second")
    path.write_text("edited")
    with pytest.raises(InputError, match="--force"):
        write("third")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["edited"]
    write("edited")
    path.write_text("again")
    write("third", force=True)
    assert path.read_text() == "third"


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with replacing(pipe) as partial:
        assert partial == pipe
    assert pipe.is_fifo()


@pytest.mark.parametrize("tick", [10**6, 10**7, 10**9, 2 * 10**9])
def test_where_times_are_coarse_no_file_passes_for_ours(tmp_path, tick):
    """As on Lustre or FAT, or in a copy that came through tar or zip."""
    with replacing(path := tmp_path / "table") as partial:
        partial.write_text("first")
    assert has_stamp(path)
    os.utime(path, ns=(path.stat().st_mtime_ns // tick * tick,) * 2)
    with pytest.raises(InputError, match="--force"), replacing(path) as partial:
        partial.write_text("other")
    assert path.read_text() == "first"
