"""From what a Python program has to what clview works on."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import numpy.typing as npt

from viewer.api.recipes import PathLike, as_edit, load_recipe
from viewer.base import limits
from viewer.base.errors import FileError, UsageError
from viewer.base.values import is_instance
from viewer.editing.edit import Edit, EditOptions
from viewer.picture.pixels import Pixels, as_pixels, check_shape

if TYPE_CHECKING:
    from PIL.Image import Image

    from viewer.media.read_options import ReadOptions

HostPicture: TypeAlias = "npt.ArrayLike | Image"


class Options(EditOptions, total=False):
    """The edit options, and a recipe for them to override."""

    recipe: PathLike
    trust_kernels: bool


class FileOptions(Options, total=False):
    """The same, and how to read a file."""

    frame: int | None
    raw: str | None
    matrix: int | str | None
    range: str | None
    frames: str | None
    deinterlace: bool | None
    gain_map: bool | None
    axes: str | None
    at: str | Mapping[str, int] | None
    layer: str | None
    new: str | Sequence[int] | None
    fps: float | None


_READING_KEYS = [key for key in FileOptions.__annotations__ if key not in Options.__annotations__]


def names_a_file(picture: object, options: Mapping[str, Any]) -> bool:
    """Whether `picture` is opened as a file is: it is a path, or None beside the keyword `new`."""
    return isinstance(picture, str | os.PathLike) or (picture is None and options.get("new") is not None)


def take_reading(picture: object, options: dict[str, Any]) -> ReadOptions | None:
    """Removes the reading options from `options`. None unless `picture` is a path."""
    given = {key: value for key in _READING_KEYS if (value := options.pop(key, None)) is not None}
    if "new" in given and picture is not None:
        raise UsageError("new takes the place of a picture; give None for that")
    if names_a_file(picture, given):
        from viewer.media.read_options import ReadOptions

        return ReadOptions(**given)
    if given:
        raise UsageError(f"{next(iter(given))} says how to read a file, and this picture is not one")
    return None


def take_array_reading(options: dict[str, Any]) -> ReadOptions:
    """Removes the reading options from `options`. An array takes only those that name its axes."""
    from viewer.media.read_options import ReadOptions

    axes, at = options.pop("axes", None), options.pop("at", None)
    take_reading((), options)
    return ReadOptions(axes=axes, at=at)


def edit_from(edit: Edit | None, options: dict[str, Any]) -> Edit:
    recipe, is_trusted = options.pop("recipe", None), options.pop("trust_kernels", False)
    if recipe is not None:
        if edit is not None:
            raise UsageError("give an edit or a recipe, not both")
        # Filters given here replace the recipe's, which then never run.
        edit = load_recipe(recipe, trust_kernels=is_trusted or "filters" in options)
    if edit is None:
        return Edit(**options)
    return as_edit(edit).replace(**options) if options else as_edit(edit)


def host_pixels(picture: Any, axes: str | None = None, at: str | None = None) -> Pixels:
    """Not a copy, if `picture` is an array of a picture's own type. Of a stack, only one plane is read."""
    return as_pixels(host_plane(picture, axes, at))


def host_plane(picture: Any, axes: str | None = None, at: str | None = None) -> Any:
    """`picture` with its size checked and its samples unconverted, or the chosen plane of a stack."""
    if not isinstance(picture, np.ndarray):
        picture = unwrapped(picture)
    shape: Any = getattr(picture, "shape", ())
    if axes or at or len(shape) > 3 or (len(shape) == 3 and shape[2] > 4):
        from viewer.media.read_options import ReadOptions
        from viewer.media.stacks.arrays import only_plane

        is_sliceable = shape and hasattr(picture, "__getitem__")
        return only_plane(picture if is_sliceable else np.asarray(picture), ReadOptions(axes=axes, at=at))
    if shape and all(isinstance(length, int) for length in shape):
        # Before any conversion: a broadcast view or a lazy array can be larger than all memory.
        check_size(tuple(shape))
    return picture


def check_size(shape: tuple[int, ...]) -> None:
    check_shape(shape)
    limits.INPUT_PIXELS.check(math.prod(shape[:2]), "the array")


def unwrapped(picture: Any) -> Any:
    """A PIL image or a tensor in a form that NumPy can read. Anything else is returned as it is."""
    if is_instance(picture, "PIL.Image", "Image"):
        limits.INPUT_PIXELS.check(picture.width * picture.height, "the PIL image")
        try:
            return _from_pillow(picture)
        except (OSError, ValueError) as error:  # Pillow decodes on first use.
            raise FileError(f"the PIL image cannot be read: {error}") from error
    if is_instance(picture, "torch", "Tensor"):
        return picture.detach().float() if str(picture.dtype) == "torch.bfloat16" else picture.detach()
    return picture


def _from_pillow(image: Image) -> Pixels:
    image.load()
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        return np.asarray(image)
    colour = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode = colour + "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))
