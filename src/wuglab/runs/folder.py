"""A run's folder: its lock, its stored units, and which of the files in it are the run's own.

Only files that the record lists are ever replaced or removed.
"""

from __future__ import annotations

import errno
import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from wuglab.errors import WuglabError, listing, warn
from wuglab.runs import storage
from wuglab.runs.record import RECORD_FILE, Record, file_checksum, read_record, record_bytes

REPORT_FILE = "report.html"
MODELS = "models"
_WORK = ".wuglab"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.shown = path  # as the user typed it
        self.path = path.resolve()
        self.work = self.path / _WORK
        self.record = read_record(path) if (path / RECORD_FILE).exists() else None
        # path -> SHA-256; None for the page and for models, which nobody edits
        self.files: dict[str, str | None] = dict((self.record or {}).get("files", {}))
        for name in self.files:
            inside(path, name)
        self._models_found = self._model_files()

    def unit_file(self, unit_id: str) -> Path:
        return self.work / "units" / f"{unit_id}.zip"

    def scratch(self, unit_id: str) -> Path:
        return self.work / "scratch" / unit_id

    def has_checkpoints(self) -> bool:
        return any(path.is_file() for path in (self.work / "scratch").rglob("*"))

    def has_other_files(self) -> bool:
        return any(not path.name.startswith(".") for path in self.path.iterdir())

    def write(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        storage.write_atomically(path, content, self.work)

    def write_record(self, record: Record) -> None:
        changed = self._model_files().items() - self._models_found.items()
        self.files |= {name: None for name, _ in sorted(changed)}
        self.write(self.path / RECORD_FILE, record_bytes(record | {"files": self.files}))
        self.record = record

    def store_unit(self, unit_id: str, content: bytes) -> None:
        self.write(self.unit_file(unit_id), content)
        shutil.rmtree(self.scratch(unit_id), ignore_errors=True)

    def clear(self) -> None:
        """Remove what an earlier run left. Units go first, so that none outlives its record."""
        for part in ("units", "scratch"):
            if (self.work / part).exists():
                shutil.rmtree(self.work / part)
        self._remove(list(self.files))

    def forget(self) -> None:
        """Leave no trace of a run that achieved nothing."""
        self.clear()
        (self.path / RECORD_FILE).unlink(missing_ok=True)
        self.record = None

    def publish(self, record: Record, contents: Mapping[str, bytes]) -> None:
        """Put a finished run's files in place of the earlier ones, once all are on the disk."""
        self.refuse_clashes(list(contents))
        staging = self.work / "staging"
        try:
            for name, content in contents.items():
                storage.write_to_disk(staging / name, content)
            self._remove([name for name in self.files if not name.startswith(f"{MODELS}/")])
            self.files |= {name: _checksum(name, content) for name, content in contents.items()}
            self.write_record(record | {"status": "unfinished"})
            for name in contents:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(self.path / name)
            self.write_record(record)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def refuse_clashes(self, names: list[str]) -> None:
        if clashes := [n for n in names if n not in self.files and inside(self.path, n).exists()]:
            raise WuglabError(
                f"{self.shown} holds {listing(clashes)}, which no run wrote and this one would "
                "replace. Move or rename what is in the way and repeat the command."
            )

    def _remove(self, names: list[str]) -> None:
        for name in names:
            path, checksum = self.path / name, self.files.pop(name)
            if checksum and path.is_file() and file_checksum(path) != checksum:
                kept = path.rename(_free_name(path))
                warn(f"{name} was edited after the run wrote it. It is kept as {kept.name}.")
            path.unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # not empty
                    (self.path / parent).rmdir()

    def _model_files(self) -> dict[str, int]:
        return {
            path.relative_to(self.path).as_posix(): path.stat().st_mtime_ns
            for path in (self.path / MODELS).rglob("*")
            if path.is_file()
        }


class TemporaryFolder:
    """A folder that lasts as long as this object does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="wuglab-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@contextmanager
def hold(path: Path) -> Iterator[RunFolder]:
    """Lock a run's folder, making it if need be. The system frees the lock if the run is killed."""
    with _explained(path):
        if path.exists() and not path.is_dir():
            raise WuglabError(f"{path} is a file, and a run needs a folder. Choose another name.")
        made = [folder for folder in (path, *path.parents) if not folder.exists()]
        (path / _WORK).mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / _WORK / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise WuglabError(
                f"Another run is using {path}. Wait for it to end, or choose another folder."
            ) from None
        try:
            yield RunFolder(path)
        finally:
            lock.release()
            _tidy(path, made)


def inside(folder: Path, name: str) -> Path:
    """The file that a record names, which may not lie outside the folder."""
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise WuglabError(f"{folder / RECORD_FILE} is damaged: {name} is outside the run's folder.")
    return folder / name


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return True
        if "No space left on device" in str(error):  # safetensors gives only the words
            return True
        error = error.__cause__
    return False


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if (path / RECORD_FILE).exists():
            interrupt.add_note("With -o, finished units are kept: repeat the command to resume.")
        raise
    except Exception as error:
        if is_disk_full(error):
            raise WuglabError(
                f"The disk is full, so the run in {path} stopped. Its finished units are kept: "
                "free some space and repeat the command to resume."
            ) from error
        file = getattr(error, "filename", None)
        if isinstance(error, OSError) and isinstance(file, str) and _related(Path(file), path):
            raise WuglabError(
                f"The run cannot write in {path}: {error.strerror}. Choose another folder."
            ) from error
        raise


def _related(first: Path, second: Path) -> bool:
    first, second = first.resolve(), second.resolve()
    return first.is_relative_to(second) or second.is_relative_to(first)


def _tidy(path: Path, made: list[Path]) -> None:
    """Take away the folders that were made for a run that then wrote nothing."""
    if not (path / RECORD_FILE).exists():
        shutil.rmtree(path / _WORK, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def _checksum(name: str, content: bytes) -> str | None:
    return None if name == REPORT_FILE else hashlib.sha256(content).hexdigest()


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not name.exists())
