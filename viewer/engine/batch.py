"""Many files in, one folder out."""

from __future__ import annotations

import itertools
import os
import threading
import unicodedata
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import psutil

from viewer.base import limits, notices
from viewer.base.budget import Budget
from viewer.base.errors import ViewerError, printable
from viewer.engine.conversion import Converter
from viewer.media.opening import READABLE_SUFFIXES
from viewer.media.reading import STILL_SUFFIXES
from viewer.media.video.writing import holds_yuv
from viewer.media.writing import COPY_SUFFIXES, WRITABLE_SUFFIXES
from viewer.runtime.priority import stoppable

Job = tuple[Path | None, Path]

_FLOAT_SUFFIXES = (".exr", ".hdr", ".pfm", ".rgbe", ".dcm", ".dicom", ".fit", ".fits", ".fts", ".fz", ".npz")


def plan(sources: Sequence[Path | None], folder: Path, suffix: str | None) -> list[Job]:
    """An output for each source, with its name. No two share one, and none is another's source."""
    plain = [
        folder / f"{source.stem if source else 'stdin'}{suffix or _own_suffix(source)}" for source in sources
    ]
    inputs = {_identity(source) for source in sources if source}
    reserved = inputs | set(map(_identity, plain))
    taken: set[str] = set()
    jobs = []
    for source, output in zip(sources, plain, strict=True):
        key = _identity(output)
        if key in taken or (key in inputs and not (source and key == _identity(source))):
            numbered = (output.with_stem(f"{output.stem}-{n}") for n in itertools.count(2))
            output = next(path for path in numbered if _identity(path) not in reserved)
        taken.add(_identity(output))
        reserved.add(_identity(output))
        jobs.append((source, output))
    return jobs


def worker_count() -> int:
    """One more than the cores, since at any time a worker is waiting for the device or the disk."""
    return (os.cpu_count() or 1) + 1


def convert_all(
    converter: Converter,
    jobs: Sequence[Job],
    around: Callable[[Path | None, Path], AbstractContextManager[None]] = lambda *job: nullcontext(),
) -> Generator[str | None, None, None]:
    """Yields, as each file ends, why it failed, or None. Closing it early lets only encoders finish."""
    workers = worker_count()
    budget = Budget(min(limits.BATCH_BYTES.value, psutil.virtual_memory().available // 2))
    is_stopping = threading.Event()

    def stop_if_asked(done: int, total: int | None) -> None:
        if is_stopping.is_set():
            raise KeyboardInterrupt

    def convert(source: Path | None, output: Path) -> str | None:
        name = printable(source or "standard input")
        try:
            with around(source, output), budget.job(), stoppable(is_stopping.is_set):
                converter.convert(source, output, stop_if_asked, may_number=False)
        except MemoryError:
            return f"{name}: there is not enough memory for it"
        except ViewerError as error:
            if error is converter.refusal:
                raise
            return str(error) if str(error).startswith(name) else f"{name}: {error}"
        return None

    waiting = iter(jobs)
    running: set[Future[str | None]] = set()
    with ThreadPoolExecutor(workers, **notices.pool_options("batch")) as pool:
        try:
            while running := running | {
                pool.submit(convert, *job) for job in itertools.islice(waiting, workers - len(running))
            }:
                converter.start()  # A card takes as long to start as the first files do to decode.
                done, running = wait(running, 0.2, FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            is_stopping.set()


def is_writable(suffix: str) -> bool:
    return suffix.lower() in WRITABLE_SUFFIXES or holds_yuv(Path(f"clip{suffix}"))


def _own_suffix(source: Path | None) -> str:
    """The source's format where copies have always kept it, else one that loses nothing."""
    suffix = source.suffix if source else ""
    if suffix.lower() in COPY_SUFFIXES or holds_yuv(Path(f"clip{suffix}")):
        return suffix
    if suffix.lower() in READABLE_SUFFIXES - STILL_SUFFIXES:
        return ".mkv"
    return ".tif" if suffix.lower() in _FLOAT_SUFFIXES else ".png"


def _identity(path: Path) -> str:
    """Equal for names that some file system takes for one."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
