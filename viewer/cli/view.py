"""`clview [PATH...]`: the window."""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.app.settings import Settings
from viewer.base import notices, resources
from viewer.base.errors import FileError
from viewer.base.keys import parse_keys
from viewer.base.values import as_size
from viewer.cli.options import edit_from, inputs_from, reading_from
from viewer.cli.overwriting import check_outputs, files_of_edit
from viewer.cli.second import load_second, offset_from
from viewer.display import screens
from viewer.editing.edit import Edit
from viewer.editing.view import Look
from viewer.engine.inputs import first_of_large_folder
from viewer.engine.loading import Load, check_edit
from viewer.engine.recipes import write_recipe
from viewer.media.files import atomic_write, check_writable
from viewer.media.read_options import ReadOptions
from viewer.media.writing import check_destination, write_picture
from viewer.picture.colormap import mapping_options
from viewer.picture.frame import Frame

if TYPE_CHECKING:
    from viewer.app.application import Application


def run(options: Namespace) -> int:
    """The garbage collector rests until the window is up, which makes the start a tenth quicker."""

    def wake_collector() -> None:
        gc.freeze()  # What exists now is here to stay, and scanning it would hold up a frame.
        gc.enable()

    gc.disable()
    try:
        return _view(options, wake_collector)
    finally:
        gc.unfreeze()
        gc.enable()


def _view(options: Namespace, on_started: Callable[[], None]) -> int:
    edit, reading = edit_from(options), reading_from(options)
    keys = None if options.keys is None else parse_keys(options.keys)
    is_scripted = keys is not None or options.headless
    # The rest of a large folder is listed once the window is up, unless outputs must be checked against it.
    needs_all = is_scripted or options.new or options.screenshot or options.report or options.save_recipe
    first = None if needs_all else first_of_large_folder([*map(Path, options.paths)])
    paths = [first] if first else inputs_from(options) or [resources.SAMPLE]
    later = _later_inputs(options) if first else paths[1:]
    size = as_size(options.size, "--size") if options.size else None
    colormap, value_range = mapping_options(options.colormap, options.value_range)
    # As in `render`, a range alone gives a straight ramp of grey.
    look = Look(colormap=colormap or ("gray" if value_range else None), value_range=value_range)
    read = [*paths, options.compare, *files_of_edit(edit)]
    check_outputs([options.screenshot, options.report, options.save_recipe], read)
    check_outputs([options.screenshot, options.report], [options.recipe])
    if options.screenshot:
        check_destination(Path(options.screenshot), force=options.force)
    for name in filter(None, (options.report, options.save_recipe)):
        check_writable(Path(name), force=options.force)

    # The files decode while the drivers load.
    load = Load(paths[0], reading)
    compared = load_second(options, paths, reading)
    from viewer.app import startup

    features = startup.import_features(bare=options.bare)
    screens.warm_up()
    # Unless the file has a preview, the window opens only once the file has, so that an error shows none.
    if not (preview := None if is_scripted else load.preview(lambda: None).result()):
        load = load if is_scripted or options.bare else _or_guess(load, reading)
        load = _first_that_opens(load, later, reading, edit)
    second = compared.result() if compared else None
    offset = offset_from(options, second)
    settings = Settings(
        edit,
        reading,
        options.backend,
        options.device,
        size,
        options.bare,
        options.headless,
        is_scripted,
        options.started_s,
        remembers_window=not (is_scripted or size or options.screenshot),
        look=look,
        keeps_work=not is_scripted,
    )
    with contextlib.ExitStack() as stack:
        screen = stack.enter_context(contextlib.closing(startup.open_window(settings)))
        try:
            from viewer.app.application import Application
        except ImportError:
            features.result()  # A module that has failed on that thread shows here only as incomplete.
            raise
        from viewer.app.compare.pair import Comparison
        from viewer.app.files.navigation import Files
        from viewer.app.files.saving import Saver, unsaved_commands
        from viewer.engine.frames import frame_source

        app = stack.enter_context(Application(settings, screen))
        pane, files, saver = app.pane, app.workspace.get(Files), app.workspace.get(Saver)
        if preview:
            pane.placeholder = frame_source(pane.device, preview)
            while not load.is_done:
                app.step(0.05)
            pane.placeholder, load = None, _first_that_opens(load, later, reading, edit)
        files.start(paths, load, is_folder=bool(first))
        del load, preview
        if second:
            app.workspace.get(Comparison).start(second, offset)
        on_started()
        try:
            if is_scripted:
                app.press(keys or [])
            else:
                app.run()
            _write_results(app, options, is_scripted)
        except BaseException:
            saver.abandon()
            raise
        finally:
            try:
                saver.close()
            finally:
                if commands := unsaved_commands(pane.document, files.histories):
                    _print_unsaved(commands)
        return int(saver.has_failed or (is_scripted and bool(app.messages.problems)))


def _or_guess(load: Load, reading: ReadOptions) -> Load:
    with contextlib.suppress(FileError):
        load.result()
        return load
    from viewer.app.reading.actions import guessing_raw  # Only now: this would wait for all the imports.

    return guessing_raw(load, reading)


def _later_inputs(options: Namespace) -> Iterator[Path | None]:
    yield from inputs_from(options)[1:]


def _first_that_opens(load: Load, later: Iterable[Path | None], reading: ReadOptions, edit: Edit) -> Load:
    others = iter(later)
    while True:
        try:
            frame = load.result().frame
        except FileError as error:
            if not (following := list(itertools.islice(others, 1))):
                raise
            notices.error(error)
            load = Load(following[0], reading)
        else:
            check_edit(edit, frame.size, frame.format)
            return load


def _print_unsaved(commands: list[str]) -> None:
    notices.inform("the edit was not saved; this command renders it:")
    try:
        print(*commands, sep="\n", flush=True)
    except OSError:
        notices.inform("\n".join(commands))
        raise


def _write_results(app: Application, options: Namespace, is_scripted: bool) -> None:
    pane = app.pane
    if is_scripted or options.screenshot:
        app.screen.is_closing = False
        app.settle()
    if options.screenshot:
        write_picture(Path(options.screenshot), Frame(app.screenshot()), force=options.force)
    if options.report:
        with atomic_write(Path(options.report), force=options.force) as partial:
            partial.write_text(json.dumps(app.report(), indent=2) + "\n", "utf-8")
    if options.save_recipe and pane.document:
        write_recipe(Path(options.save_recipe), pane.edit, force=options.force)
        pane.document.history.saved = pane.edit
