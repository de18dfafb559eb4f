"""`clview render`. It needs no display and loads no GL."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from viewer.base import notices, resources
from viewer.base.errors import FileError, UsageError, printable, suggest
from viewer.cli.options import edit_from, inputs_from, reading_from, writing_from
from viewer.cli.overwriting import check_outputs, files_of_edit, other_than
from viewer.editing.recipe import to_recipe
from viewer.engine import batch
from viewer.engine.conversion import Converter, Progress
from viewer.engine.inputs import is_folder
from viewer.engine.recipes import write_recipe
from viewer.engine.resuming import Ledger
from viewer.media.files import check_writable, reason
from viewer.media.writing import WRITABLE_SUFFIXES
from viewer.runtime.device import shared_device
from viewer.runtime.selection import wanted_device


def run(options: Namespace) -> int:
    atexit.register(gc.freeze)  # Python's last collection takes a tenth of the time of a small render.
    edit, reading, sources = edit_from(options), reading_from(options), inputs_from(options)
    output, recipe = Path(options.output), options.save_recipe and Path(options.save_recipe)
    if not sources:
        raise UsageError("give a file or folder to render, or --new WxH; see 'clview render --help'")
    suffix = _suffix(options.format) if options.format else None
    is_batch = _is_batch(options, len(sources), suffix)
    writing = replace(writing_from(options), keeps_frames=is_batch and not suffix)
    read = files_of_edit(edit)
    ledger = Ledger(output, (to_recipe(edit), reading, replace(writing, force=False), suffix), read)
    jobs = batch.plan(ledger.without_results(sources), output, suffix) if is_batch else [(sources[0], output)]
    outputs = [each for _, each in jobs]
    # A picture or a recipe may be saved over itself. In a batch, other files may still need that picture.
    check_outputs(outputs, other_than([*read, options.recipe], sources if len(sources) == 1 else ()))
    if recipe:
        check_outputs([recipe, output])
        check_outputs([recipe], [*sources, *outputs, *read])
    # A batch's folder may be yet to be made.
    if recipe and not (is_batch and recipe.parent == output and not is_folder(output)):
        check_writable(recipe, force=options.force)

    converter = Converter(lambda: shared_device(options.device), edit, reading, writing)
    # A mistake in the user's choice of device or files is told before anything is made.
    if (
        not is_batch
        or wanted_device(options.device)
        or not all(path.is_relative_to(resources.KERNELS) for path in read)
    ):
        converter.start()
    if is_batch:
        failures = _render_batch(converter, jobs, output, ledger)
    else:
        with _progress_bar("frame") as progress:
            converter.convert(sources[0], output, progress)
        failures = 0
    if recipe:
        write_recipe(recipe, edit, force=options.force)
    return int(failures > 0)


def _suffix(name: str) -> str:
    suffix = "." + name.lower().removeprefix(".")
    if not (name.removeprefix(".").isalnum() and batch.is_writable(suffix)):
        raise UsageError(
            f"--format cannot be {name!r}; {suggest(name, sorted(s[1:] for s in WRITABLE_SUFFIXES))}"
        )
    return suffix


def _is_batch(options: Namespace, source_count: int, suffix: str | None) -> bool:
    output = Path(options.output)
    if options.output.endswith(("/", os.sep)) or is_folder(output):
        return True
    is_several = source_count > 1 or any(is_folder(Path(name)) for name in options.paths)
    if is_several and batch.is_writable(output.suffix):
        raise UsageError(f"several inputs need a folder to go to, such as -o out/, not {printable(output)}")
    if not is_several and suffix and suffix != output.suffix.lower():
        raise UsageError("--format is for writing to a folder; a file's format comes from its name")
    return is_several


def _render_batch(converter: Converter, jobs: Sequence[batch.Job], folder: Path, ledger: Ledger) -> int:
    """Returns the number of files that failed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{printable(folder)}: cannot make the folder: {reason(error)}") from error
    if finished := {job for job in jobs if ledger.is_finished(*job)}:
        notices.inform(f"{len(finished)} of {len(jobs)} files were finished before this batch was stopped")
    waiting = [job for job in jobs if job not in finished]
    for source, output in waiting:
        if source and output.stem != source.stem:
            notices.inform(
                f"{printable(source)} goes to {printable(output.name)}, since its own name is taken"
            )
    failures = []
    with (
        _progress_bar("file") as progress,
        contextlib.closing(batch.convert_all(converter, waiting, ledger.noting)) as outcomes,
    ):
        progress(len(finished), len(jobs))
        for done, failure in enumerate(outcomes, len(finished) + 1):
            failures += [failure] if failure else []
            progress(done, len(jobs))
    ledger.discard(jobs)
    if failures:
        notices.error("\n  ".join([f"{len(failures)} of {len(jobs)} files failed:", *sorted(failures)]))
    return len(failures)


@contextlib.contextmanager
def _progress_bar(unit: str) -> Iterator[Progress]:
    """The bar appears at the first report, and only on a terminal."""
    with contextlib.ExitStack() as stack:
        bar = None

        def report(done: int, total: int | None) -> None:
            nonlocal bar
            if bar is None and sys.stderr.isatty():
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(unit=unit))
            if bar is not None:
                bar.total = total
                bar.update(done - bar.n)

        yield report
