"""Works out which of a filter's buffers and images are its source and its destination."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from viewer.filters.inference import name_hints
from viewer.filters.inference.indexing import Indexing
from viewer.filters.inference.roles import SUPPORTED_SIGNATURES, Candidate, Role, unusable
from viewer.filters.settings import Settings
from viewer.filters.source.argument import NATIVE_TYPES, Argument


class _Use(NamedTuple):
    """A buffer or an image, as one pass has it."""

    name: str
    argument: Argument
    candidate: Candidate

    @property
    def indexing(self) -> Indexing:
        return Indexing(self.candidate.usage.code)

    @property
    def is_written(self) -> bool:
        argument = self.argument
        return argument.is_writable and (argument.is_image or self.indexing.is_assigned(argument.name))


def find_pictures(
    candidates: Sequence[Candidate], settings: Settings, valued: Collection[str], doubts: list[str]
) -> tuple[dict[str, Role], bool]:
    """The roles of the pictures and scratch buffers by name, and whether the filter works in place.

    `valued` are the names that have a value or a default, and so are parameters.
    """
    uses = [_Use(c.name_of(a), a, c) for c in candidates for a in c.arguments if a.is_image or a.is_buffer]
    roles: dict[str, Role] = {scratch.name: "scratch" for scratch in settings.buffers}
    named = (settings.source, settings.destination)
    free = [use for use in uses if use.name in named or (use.name not in roles and use.name not in valued)]
    for candidate in candidates:
        for argument in candidate.arguments:
            if argument.type.startswith("image") and not argument.is_image:
                raise candidate.refusal(unusable(argument))
    for use in free:
        if not use.argument.can_be_picture and (use.name in named or not use.argument.fields):
            raise use.candidate.refusal(unusable(use.argument))
    free = [use for use in free if use.argument.can_be_picture]
    if len({use.name for use in free if use.argument.is_plain_picture}) > 1:
        # Buffers of other types are then tables, unless their names say otherwise.
        free = [
            use
            for use in free
            if use.argument.is_plain_picture or use.name in named or _stands_out(use, free)
        ]

    destination = _find_destination(free, settings, candidates[-1])
    others = [use for use in free if use.name != destination.name]
    if settings.source != "previous" and any(use.name == "previous" for use in others):
        roles["previous"] = "previous"
        others = [use for use in others if use.name != "previous"]
    source = _find_source(others, destination, settings)
    # A buffer that is the kernel's only picture starts as the source, whether it is read or not.
    is_in_place = source is None and not destination.argument.is_image and "previous" not in roles
    first_uses = {use.name: use for use in reversed(uses)}
    is_read_first = source is None and not first_uses[destination.name].argument.is_writable
    is_in_place = is_in_place or is_read_first or settings.source == destination.name
    unfilled = [scratch.name for scratch in settings.buffers if not scratch.is_kept]
    for name in [*unfilled, *[destination.name] * (not is_in_place)]:
        if name in first_uses and not any(
            use.argument.is_writable
            for use in uses
            if use.name == name and use.candidate is first_uses[name].candidate
        ):
            doubts.append(
                f"reads {name!r} in kernel {first_uses[name].candidate.kernel} before any pass writes it, "
                "and gets zeros; put the passes in order, or give that argument another buffer with ARG=NAME"
            )
    roles |= {source.name: "source"} if source else {}
    roles[destination.name] = "destination"

    for use in uses:
        if use.name not in roles and use.name not in valued and use.is_written:
            raise use.candidate.refusal(
                f"writes {use.name!r} as well as {destination.name!r}; name the result "
                "with @destination=ARG, "
                f"and make the other scratch memory, as with '@buffer={use.name}"
                f"{' COUNT' * (not use.argument.is_image)}'"
            )
    if source and not settings.source and source.is_written and name_hints.leaning(source.name) >= 0:
        doubts.append(
            f"writes to {source.name!r}, which is taken for its source; say which is which with "
            "@source=ARG and @destination=ARG"
        )
    _check_types(uses, source, destination)
    return roles, is_in_place


def _stands_out(use: _Use, uses: Sequence[_Use]) -> bool:
    """Whether `use` is named as an input or an output, where no picture of a plain type is."""
    leaning = 0 if name_hints.is_table(use.name) else name_hints.leaning(use.name)
    rivals = [other for other in uses if other.argument.is_plain_picture]
    if leaning > 0:
        return use.is_written and not any(other.is_written for other in rivals)
    return leaning < 0 and all(name_hints.leaning(o.name) > 0 or name_hints.is_table(o.name) for o in rivals)


def _find_destination(uses: Sequence[_Use], settings: Settings, last: Candidate) -> _Use:
    """Textbooks often leave const off their inputs. If neither code nor names tell, the last is taken."""
    writable = [use for use in uses if use.argument.is_writable]
    if settings.destination:
        writable = [use for use in writable if use.name == settings.destination]
        if not writable:
            raise last.refusal(f"cannot write to {settings.destination!r}, so that is no @destination")
    elif len({use.name for use in writable}) > 1:
        writable = [use for use in writable if use.name != settings.source]
    if not writable:
        raise last.refusal(
            f"has no picture to write to; the supported signatures are\n{SUPPORTED_SIGNATURES}"
        )
    writable = [use for use in writable if use.candidate is writable[-1].candidate]
    if len(writable) == 1:
        return writable[0]

    def likelihood(use: _Use) -> tuple[int, ...]:
        is_only_read = use.indexing.is_only_read(use.argument.name)
        return use.argument.is_image, -is_only_read, name_hints.leaning(use.name), use.is_written

    return max(reversed(writable), key=likelihood)


def _find_source(uses: Sequence[_Use], destination: _Use, settings: Settings) -> _Use | None:
    if settings.source:
        if settings.source != destination.name and all(use.name != settings.source for use in uses):
            raise destination.candidate.refusal(f"has no argument {settings.source!r} to be its @source")
        return next((use for use in uses if use.name == settings.source), None)

    def unlikelihood(use: _Use) -> tuple[int, ...]:
        argument, is_table = use.argument, name_hints.is_table(use.name)
        return (
            "constant" in argument.qualifiers,
            is_table or name_hints.leaning(use.name) >= 0,
            use.is_written,
            not argument.is_image,
            is_table,
        )

    readable = [use for use in uses if not (use.argument.is_image and use.argument.is_writable)]
    readable = [use for use in readable if use.argument.is_plain_picture or not name_hints.is_table(use.name)]
    return min(readable, key=unlikelihood, default=None)


def _check_types(uses: Sequence[_Use], source: _Use | None, destination: _Use) -> None:
    if source and (source.argument.type == "pixel") != (destination.argument.type == "pixel"):
        raise source.candidate.refusal(f"reads {source.argument.type} but writes {destination.argument.type}")
    first: dict[str, _Use] = {}
    for use in uses:
        a, b = first.setdefault(use.name, use).argument, use.argument
        differs = a.type != b.type and (use.name == destination.name or b.type in NATIVE_TYPES)
        if a.is_image != b.is_image or differs:
            raise use.candidate.refusal(f"takes {use.name!r} as {b}, but an earlier pass takes it as {a}")
