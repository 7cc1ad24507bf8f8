"""Writing files safely. It imports `disk` to mock the failures of a file system."""

import ast
import errno
import os
from pathlib import Path

import pytest

import wuglab
from wuglab import disk

SOURCE = Path(wuglab.__file__).parent
_ALWAYS = {"write_text", "write_bytes", "unlink", "rmdir", "touch", "symlink_to", "hardlink_to"}
_OF_MODULES = {"shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree", "shutil.move"}
_OF_MODULES |= {"shutil.rmtree", "os.remove", "os.rename", "os.replace", "os.truncate"}
# Given a name they write a file, so they may stand only inside `with writing...`.
_GIVEN_A_TARGET = {"to_csv", "to_excel", "to_json", "to_parquet", "to_pickle", "save_pretrained"}
_GIVEN_A_TARGET |= {"torch.save", "np.save", "np.savez", "np.savez_compressed", "np.savetxt"}
_GIVEN_A_TARGET |= {"save_file", "pooch.retrieve", "tofile"}


def writes(node, guarded=False):
    """The lines that write or remove a file without the help of wuglab.disk."""
    if isinstance(node, ast.With):
        guarded |= any("writing" in ast.unparse(item) for item in node.items)
    if isinstance(node, ast.Call) and _is_write(node, guarded):
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from writes(child, guarded)


def _is_write(call, guarded):
    whole = getattr(call.func, "attr", getattr(call.func, "id", ""))
    names = {whole, f"{getattr(getattr(call.func, 'value', None), 'id', '')}.{whole}"}
    given = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    texts = [each.value for each in given if isinstance(getattr(each, "value", None), str)]
    opens = "open" in names and any(
        set(t) <= set("rwaxbt+") and set(t) & set("wax+") for t in texts
    )
    return names & (_ALWAYS | _OF_MODULES) or (
        not guarded and (opens or (names & _GIVEN_A_TARGET and call.args))
    )


def test_no_other_code_writes_or_removes_files():
    for line in ("p.write_text('')", "open(p, 'w')", "p.open(mode='ab')", "frame.to_csv(p)"):
        assert list(writes(ast.parse(line))) == [1]
    found = [
        f"{file.relative_to(SOURCE)}:{line}"
        for file in SOURCE.rglob("*.py")
        if file != SOURCE / "disk.py"
        for line in writes(ast.parse(file.read_text(encoding="utf-8")))
    ]
    assert found == []


def test_a_write_is_whole_or_leaves_the_file_as_it_was(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), disk.writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    disk.write_file(path, b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_librarys_files_join_those_in_the_folder_even_on_another_disk(tmp_path, monkeypatch):
    def within_a_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "another disk")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", within_a_folder)
    disk.write_file(tmp_path / "model" / "notes.txt", b"mine")
    with disk.writing_into(tmp_path / "model") as folder:
        (folder / "config.json").write_text("{}")
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "config.json",
        "model",
        "notes.txt",
    ]


def test_an_input_is_safe_for_as_long_as_its_command_lasts(tmp_path):
    (path := tmp_path / "table.csv").write_text("mine")
    with disk.guarding_inputs():
        with disk.guarding_inputs():
            disk.note_input(path)
        for harm in (disk.remove_file, lambda path: disk.write_file(path, b"")):
            with pytest.raises(wuglab.WuglabError, match="is an input"):
                harm(path)
    disk.write_file(path, b"a later command's")
    assert path.read_text() == "a later command's"


def test_files_without_an_inode_are_told_apart_by_their_paths(tmp_path, monkeypatch):
    def without_inode(path, **keywords):
        status = os.stat(path, **keywords)  # noqa: PTH116
        return os.stat_result((status.st_mode, 0, *status[2:]))

    for name in ("in.csv", "out.csv"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "stat", without_inode)
    with disk.guarding_inputs():
        disk.note_input(tmp_path / "in.csv")
        disk.write_file(tmp_path / "out.csv", b"new")
        with pytest.raises(wuglab.WuglabError, match="is an input"):
            disk.write_file(tmp_path / "in.csv", b"new")
    assert [(tmp_path / name).read_text() for name in ("in.csv", "out.csv")] == ["old", "new"]


def test_a_result_is_not_lost_to_a_file_that_is_open_or_mapped(tmp_path, monkeypatch):
    def as_on_windows(source, target):
        if target.exists():
            raise PermissionError(errno.EACCES, "in use")
        os.replace(source, target)  # noqa: PTH105

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(wuglab.WuglabError, match=r"the result is in .*out\.new\.csv"):
        disk.write_file(tmp_path / "out.csv", b"new")
    assert [file.read_text() for file in sorted(tmp_path.iterdir())] == ["old", "new"]
