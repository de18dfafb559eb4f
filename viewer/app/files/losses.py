"""Tells the window's user what a saved file lacks."""

from __future__ import annotations

from viewer.app.messages import Messages
from viewer.app.pane.pane import Pane
from viewer.app.stacks.view import MergedFrame
from viewer.base.notices import Notice
from viewer.media.write_options import WriteOptions

_MOST_LINES = 3


def left_out_of_save(pane: Pane, writing: WriteOptions, *, are_several: bool = False) -> str:
    """A warning about the settings that change only the screen. Empty if none is in force."""
    look, plane = pane.look, pane.document and pane.document.plane
    is_merged = pane.document and isinstance(pane.document.frame, MergedFrame)
    is_mapped = writing.colormap or writing.value_range
    settings = {
        f"the exposure of {look.exposure_stops:+g} stops": look.exposure_stops,
        "the values shown as black and white": not is_mapped and pane.shown_range != (0, 1),
        f"the {look.colormap} colour map": not is_mapped and look.colormap not in (None, "gray"),
        f"the view of channel {look.channel} alone": look.channel,
        f"the view of plane {plane} alone": plane,
        "the difference": look.comparison == "difference",
        "the view of the compared picture": look.comparison == "before",
        "the projection or composite": are_several and is_merged,
    }
    if not (names := [name for name, is_set in settings.items() if is_set]):
        return ""
    text = f"only on screen, and not in the file{'s' * are_several}: {', '.join(names)}"
    if look.exposure_stops:
        return f"{text}; to save a brighter or darker picture, use the adjust filter's exposure"
    return text


def tell(messages: Messages, heard: list[Notice]) -> None:
    """Show a job's notices, which the terminal has had in full. Files with the same loss share a line."""
    kinds: dict[str, list[str]] = {}
    for text, is_error in heard:
        if is_error:
            messages.say(text, is_error=True)
        else:
            kinds.setdefault(text.partition(": ")[2] or text, []).append(text)
    lines = [first + f" (and so for {len(rest):,} more)" * bool(rest) for first, *rest in kinds.values()]
    if len(lines) > _MOST_LINES + 1:  # The last line is about the screen's settings, if any is.
        lines[_MOST_LINES - 1 : -1] = [f"{len(lines) - _MOST_LINES:,} more warnings are on the terminal"]
    if lines:
        messages.say("\n".join(lines), is_warning=True)
