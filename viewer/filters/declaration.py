"""What a filter is, from its `.cl` file's signatures and comments, and the settings that it is given."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewer.base import resources
from viewer.base.errors import KernelError, UsageError, suggest
from viewer.filters import annotations as comments
from viewer.filters.derivation import derive_overrides, derive_parameters
from viewer.filters.expression import LAUNCH_NAMES, evaluate, names_in
from viewer.filters.inference.doubts import check_layout, doubts_from_code
from viewer.filters.inference.pictures import find_pictures
from viewer.filters.inference.roles import SUPPORTED_SIGNATURES, Binding, Candidate, Role, assign_roles
from viewer.filters.parameter import Parameter, gives_values
from viewer.filters.passes import Pass
from viewer.filters.settings import PassSetting, Settings, Vocabulary, shared_names
from viewer.filters.source.compiler_macros import are_known, macros_of
from viewer.filters.source.preprocessor import Macros
from viewer.filters.source.reading import Code, foreign_names, read_code
from viewer.runtime.kernel_text import KernelText

if TYPE_CHECKING:
    from viewer.runtime.device import Device


@dataclass(frozen=True)
class Declaration:
    text: KernelText
    """With the preamble of `@define` and `@include`."""
    passes: tuple[Pass, ...]
    settings: Settings
    is_in_place: bool
    """The destination starts as the source."""
    parameters: tuple[Parameter, ...]
    overrides: tuple[Parameter, ...]
    """The sizes that clview fills in unless they are given a value."""
    help: str
    menu: str
    """The heading that the filter stands under in the window's menu."""
    reach: str | None
    """An expression of the parameters. Without one, the kernel must be given the whole picture."""
    tuned: str | None
    """For a built-in: the function under `filters.tuned` that may do the job faster."""
    doubts: tuple[str, ...]
    """Warnings from the code and comments, each the end of a sentence that starts with the file's name."""
    macros: Mapping[str, int] = field(compare=False, default_factory=dict)
    """The file's macros that stand for whole numbers, which expressions may use."""

    @property
    def path(self) -> Path:
        return self.text.files[0].path

    @functools.cached_property
    def is_built_in(self) -> bool:
        return _is_built_in(self.path)

    @property
    def kernel(self) -> str:
        return self.passes[-1].kernel

    @property
    def shape(self) -> str:
        return self.passes[-1].shape

    @functools.cached_property
    def bindings(self) -> tuple[Binding, ...]:
        return tuple(binding for each in self.passes for binding in each.bindings)

    @functools.cached_property
    def context(self) -> frozenset[str]:
        """Those of `time`, `frame`, `mouse`, `is_linear` and `previous` that clview fills in."""
        return frozenset(b.name for b in self.bindings if b.role in ("context", "previous"))

    @functools.cached_property
    def has_memory(self) -> bool:
        """Whether a frame depends on the frames before it."""
        return "previous" in self.context or any(scratch.is_kept for scratch in self.settings.buffers)

    @property
    def may_mean_source(self) -> bool:
        """Whether `previous` may be just a name for the source, as it was before it had a meaning."""
        return self.context == {"previous"} and not self.binding("source") and self.settings == Settings()

    @property
    def main_parameter(self) -> Parameter | None:
        """The parameter that Up and Down change: the first number."""
        automatic = [binding.name for binding in self.bindings if binding.role in ("elements", "local")]
        return next((p for p in self.parameters if p.is_number and p.name not in automatic), None)

    def binding(self, role: Role) -> Binding | None:
        return next((binding for binding in self.bindings if binding.role == role), None)

    def halo_px(self, values: Mapping[str, Any]) -> int | None:
        """None if the kernel needs the whole picture."""
        if self.reach is None or self.has_memory or "mouse" in self.context:
            return None
        if any(isinstance(values.get(name), str) for name in names_in(self.reach) or ()):
            return None
        try:
            return max(math.ceil(evaluate(self.reach, {**self.macros, **values})), 0)
        except UsageError as error:
            raise KernelError(f"{self.path}: @reach {error}") from error


def declare(
    text: KernelText,
    kernel: str | None = None,
    given: Mapping[str, object] = {},
    device: Device | None = None,
) -> Declaration:
    """Read the declaration of `kernel`, or else of the file's passes, its main kernel or its only one.

    `given` are the filter's values and settings. With a `device`, its compiler is asked about its macros.
    """
    path, notes = text.files[0].path, comments.read_comments(text.files[0].text)[1]
    main = dict(notes).get("kernel", "")[:200] or None
    # Annotations describe the main kernel. With none named, they serve every kernel that they fit.
    notes = notes if kernel is None or main in (None, kernel) else ()
    try:
        settings = comments.settings_in(notes, given)
        text, doubts = comments.with_preamble(text, settings)
        doubts += () if _is_built_in(path) else comments.doubts_about_comments(text, notes)
        macros = macros_of(device)
        while (
            device and not _is_built_in(path) and not are_known(device, names := foreign_names(text, macros))
        ):
            macros = macros_of(device, names)
        names_given = frozenset(key for key in given if key not in ("kernel", "output"))
        return _declare(text, kernel, notes, settings, names_given, macros, doubts)
    except UsageError as error:
        raise KernelError(f"{path}: {error}") from error


@functools.lru_cache(64)
def _declare(
    text: KernelText,
    kernel: str | None,
    notes: comments.Notes,
    written: tuple[comments.Setting, ...],
    given: frozenset[str],
    macros: Macros,
    preamble_doubts: tuple[str, ...],
) -> Declaration:
    is_built_in, said, doubts = _is_built_in(text.files[0].path), dict(notes), list(preamble_doubts)
    code = read_code(text, None if is_built_in else macros)
    matches = (re.match(r"(\w[\w.]{0,199}(?<!\.))(.*)", note) for tag, note in notes if tag == "param")
    annotations = {match[1]: match[2] for match in matches if match}
    settable = {name for name, note in annotations.items() if gives_values(note)}
    known = _vocabulary(code, written, settable)
    # A value may name its parameter in another letter case, where no argument has the value's own spelling.
    names = {*known.buffers, *known.numbers}
    loose = {key.lower() for key in given - names}
    given |= {name for name in names if name.lower() in loose}
    try:
        settings = _settings(written, known, doubts)
        chosen = _chosen(
            code, settings, kernel or (None if settings.passes else said.get("kernel", "")[:200])
        )
        candidates = [
            Candidate(each.kernel, code.arguments(each.kernel), code.usage(each.kernel), dict(each.bound))
            for each in chosen
        ]
        defaults = {name for name in settable if "=" in annotations[name].partition(":")[0]}
        memory, is_in_place = find_pictures(candidates, settings, given | defaults, doubts)
        passes = tuple(
            Pass(setting, *assign_roles(candidate, memory, settable, given), candidate.usage)
            for setting, candidate in zip(chosen, candidates, strict=True)
        )
        check_layout(passes, settings)
        _check_use(written, passes)
    except UsageError as error:
        reasons = [f"it {doubt}" for doubt in doubts if "ignored" in doubt] + [code.error] * bool(code.error)
        raise UsageError("\n".join([str(error), *map(str, reasons[:1])])) from error
    numbers = frozenset(() if is_built_in else known.numbers)
    used = {name for each in written for name in re.findall(r"\w+", each.text)}
    arguments = {name for listed in known.kernels.values() for name in listed}
    return Declaration(
        text,
        passes,
        settings,
        is_in_place,
        derive_parameters(passes, settings, annotations, arguments, numbers, used & settable),
        () if is_built_in else derive_overrides(passes, numbers),
        comments.read_comments(text.files[0].text)[0],
        said.get("menu", ""),
        said.get("reach"),
        said.get("tuned") if is_built_in else None,
        () if is_built_in else (*doubts, *doubts_from_code(passes, settings)),
        code.numbers,
    )


def _is_built_in(path: Path) -> bool:
    return path.parent == resources.KERNELS / "filters"


def _vocabulary(code: Code, written: tuple[comments.Setting, ...], settable: set[str]) -> Vocabulary:
    arguments = code.readable_arguments()
    every = [argument for listed in arguments.values() for argument in listed]
    shared = {name for setting in written if setting.key == "pass" for name in shared_names(setting.text)}
    scalars = (a.name + field.path for a in every if not a.is_pointer or a.is_structure for field in a.fields)
    return Vocabulary(
        {kernel: [argument.name for argument in listed] for kernel, listed in arguments.items()},
        {a.name for a in every if a.is_pointer or a.is_image} | shared,
        {*LAUNCH_NAMES, *code.numbers, *shared, *settable, *scalars},
    )


def _settings(written: tuple[comments.Setting, ...], known: Vocabulary, doubts: list[str]) -> Settings:
    settings = Settings()

    def add(setting: comments.Setting) -> None:
        nonlocal settings
        settings = settings.with_setting(setting.key, setting.text, known)

    for setting in written:
        if setting.key not in ("define", "include"):
            comments.apply_setting(setting, functools.partial(add, setting), doubts)
    return settings


def _chosen(code: Code, settings: Settings, wanted: str | None) -> list[PassSetting]:
    """The passes to run. A kernel that is asked for by name runs alone."""
    names = code.kernels
    if not names:
        raise UsageError(f"no kernel found; write one of\n{SUPPORTED_SIGNATURES}")
    if wanted and wanted not in names:
        raise UsageError(f"no kernel is called {wanted!r}; {suggest(wanted, names)}")
    if not (wanted or settings.passes) and len(names) > 1:
        raise UsageError(
            f"it holds several kernels; run them in turn with @pass, "
            f"or pick one with kernel=NAME, from {', '.join(names)}"
        )
    chosen = settings.passes if settings.passes and not wanted else (PassSetting(wanted or names[0]),)
    return [replace(p, launch=p.launch or settings.launch, group=p.group or settings.group) for p in chosen]


def _check_use(written: tuple[comments.Setting, ...], passes: tuple[Pass, ...]) -> None:
    """Refuse a given setting that could have no effect."""
    names = {binding.name for each in passes for binding in each.bindings}
    for key, text, is_given in written:
        if is_given and key == "buffer" and (name := text.split()[0]) not in names:
            raise UsageError(f"@buffer {text}: no pass takes {name!r}")
        if is_given and key == "pass" and all(each.kernel != text.split()[0] for each in passes):
            raise UsageError("kernel=NAME runs one kernel alone, so it cannot go with @pass")
