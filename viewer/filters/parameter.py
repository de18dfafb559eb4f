"""One parameter of a filter: the values that are allowed, and how a key steps through them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from viewer.base.errors import UsageError, suggest
from viewer.base.values import as_choice, as_integer, as_number, as_numbers, number_text, shown

Value = int | float | str | tuple[float, ...]
"""A number, a choice or a picture's absolute path, or a list of numbers."""

Kind = Literal["int", "float", "choice", "list", "picture"]

_FLAGS = ("odd", "log", "pixels", "list", "square")
_NUMBERS = re.compile(r"\s*(?:[-+.\d][-+.,\deEfF]*+\s*)*+")
_LARGEST_FLOAT32 = 3.4028234e38


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Value | None = None
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    length: int | None = None
    """How many numbers a list holds, where that is fixed."""
    flags: frozenset[str] = frozenset()
    """`odd`; `log`, for a slider's scale; `pixels`, for a length; `square`, for a list of n×n numbers."""
    type_range: tuple[float, float] = (-_LARGEST_FLOAT32, _LARGEST_FLOAT32)
    """What the kernel's argument can hold."""
    help: str = ""

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float")

    def annotated(self, annotation: str) -> Parameter:
        """With what follows `@param NAME`: `[MIN..MAX | a|b|c] [FLAG...] [= DEFAULT] [: HELP]`."""
        if is_prose(annotation, has_choices=self.kind == "choice"):
            return replace(self, help=annotation.strip(" -="))
        head, _, help_text = annotation.partition(":")
        head, _, default = head.partition("=")
        result = replace(self, help=help_text.strip())
        for word in head.split():
            if ".." in word:
                low, high = (as_number(end, f"the range of {self.name}") for end in word.split("..", 1))
                if low >= high:
                    raise UsageError(f"the range of {self.name} is empty")
                result = replace(result, minimum=low, maximum=high)
            elif "|" in word and self.kind == "int":
                result = replace(result, kind="choice", choices=tuple(filter(None, word.split("|"))))
            elif word in _FLAGS:
                result = replace(result, flags=result.flags | {word})
            else:
                raise UsageError(f"{shown(word)} is not a range, choices or a flag; {suggest(word, _FLAGS)}")
        if "log" in result.flags and (result.minimum or 0) <= 0:
            raise UsageError(f"a log scale for {self.name} needs a range above 0")
        if result.kind == "choice" and not result.choices:
            raise UsageError(f"{self.name} has no choices")
        if default.strip() and self.kind == "picture":
            raise UsageError(f"the picture {self.name} cannot have a default")
        return replace(result, default=result.checked(default.strip())) if default.strip() else result

    def checked(self, value: object, folder: Path | None = None) -> Value:
        """`value` in this parameter's own type. A relative path starts from `folder`."""
        match self.kind:
            case "choice":
                return as_choice(value, self.choices, self.name)
            case "picture":
                return self._checked_path(value, folder or Path.cwd())
            case "list":
                return self._checked_list(as_numbers(value, self.name))
        number = as_integer(value, self.name) if self.kind == "int" else as_number(value, self.name)
        self._check_range(number)
        return number

    def carried_over(self, value: Value | None) -> Value | None:
        """What becomes of a `value` from before this parameter's declaration changed."""
        if self.is_number and isinstance(value, int | float):
            value = self.nearest(value)
        try:
            return self.checked(value)
        except UsageError:
            return self.default

    def stepped(self, value: float, steps: int) -> float:
        """`value` after so many presses of Up, or of Down if negative."""
        if self.kind == "int":
            value += steps * (2 if "odd" in self.flags else 1)
        elif "log" in self.flags:
            value = float(f"{value * 1.25**steps:.3g}")
        else:
            span = 5 if self.minimum is None or self.maximum is None else self.maximum - self.minimum
            value = float(f"{round(value + steps * span / 50, 12):.6g}")
        return self.nearest(value)

    def nearest(self, value: float) -> float:
        """The allowed number closest to `value`."""
        low, high = self._range
        if self.kind != "int":
            return min(max(value, low), high)
        low, high = math.ceil(low), math.floor(high)
        if "odd" in self.flags:
            return min(max(2 * math.floor(value / 2) + 1, low | 1), high - 1 | 1)
        return min(max(round(value), low), high)

    def describe(self) -> str:
        """The allowed values, in words."""
        if self.kind == "choice":
            return ", ".join(self.choices)
        if self.kind == "picture":
            return "a picture's path"
        if self.kind == "list":
            return f"{self.length or ('n×n' if 'square' in self.flags else 'some')} numbers"
        noun = (
            "an odd number" if "odd" in self.flags else "a whole number" if self.kind == "int" else "a number"
        )
        if self.minimum is None or self.maximum is None:
            return noun
        return f"{noun} from {number_text(self.minimum)} to {number_text(self.maximum)}"

    @property
    def _range(self) -> tuple[float, float]:
        low, high = self.type_range
        if self.minimum is None or self.maximum is None:
            return low, high
        return max(low, self.minimum), min(high, self.maximum)

    def _check_range(self, number: float) -> None:
        low, high = self._range
        if not low <= number <= high or ("odd" in self.flags and self.is_number and number % 2 != 1):
            allowed = f"from {low:g} to {high:g}" if self.minimum is None else self.describe()
            raise UsageError(
                f"{self.name} must be {self.describe() if low <= number <= high else allowed}, not {number:g}"
            )

    def _checked_path(self, value: object, folder: Path) -> str:
        is_numbers = isinstance(value, str) and value.strip() and _NUMBERS.fullmatch(value)
        if isinstance(value, list | tuple) or (is_numbers and not os.path.lexists(folder / str(value))):
            raise UsageError(
                f"{self.name} must be a picture's path, not {shown(value)}; "
                f"for a buffer of numbers, add // @param {self.name} list"
            )
        if not isinstance(value, str | Path) or not re.fullmatch(r"[^\0]+", str(value)):
            raise UsageError(f"{self.name} must be a picture's path, not {shown(value)}")
        return os.path.normpath(folder / value)

    def _checked_list(self, numbers: tuple[float, ...]) -> tuple[float, ...]:
        side = math.isqrt(len(numbers))
        if "square" in self.flags and (side * side != len(numbers) or side % 2 == 0):
            raise UsageError(
                f"{self.name} must be n×n numbers for an odd n (9, 25, 49...), not {len(numbers)}"
            )
        if not numbers or len(numbers) != (self.length or len(numbers)):
            raise UsageError(f"{self.name} must be {self.describe()} with spaces between, not {len(numbers)}")
        for number in numbers:
            self._check_range(number)
            if isinstance(self.type_range[1], int):
                as_integer(number, f"each item of {self.name}")
        return numbers


def is_prose(annotation: str, *, has_choices: bool = False) -> bool:
    """Whether what follows `@param NAME` is a description alone, as Doxygen has it."""
    head, equals, default = annotation.partition(":")[0].partition("=")
    words = head.split()
    strange = [word for word in words if not (word in _FLAGS or ".." in word or "|" in word)]
    # One strange word beside a range or a default is more likely a misspelt flag.
    if words and re.match(r"[-+.\d]+\.\.|\w+\|", words[0]):
        return not equals and len(strange) > 1
    if not equals:
        return bool(strange)
    is_choice = (has_choices or "|" in head) and len(default.split()) == 1
    return not (is_choice or _NUMBERS.fullmatch(default)) or (len(words) > 2 and bool(strange))


def gives_values(annotation: str, *, has_choices: bool = False) -> bool:
    """Whether `annotation` has a range, choices or a default. A flag alone may be prose: `w pixels`."""
    is_given = re.search(r"\.\.|[|=]", annotation.partition(":")[0])
    return bool(is_given) and not is_prose(annotation, has_choices=has_choices)


def value_text(value: Value) -> str:
    """`value` as it is written in a filter option, before any quoting."""
    if isinstance(value, tuple):
        return " ".join(map(number_text, value))
    return number_text(value) if isinstance(value, float) else str(value)


def number(values: Mapping[str, Value], name: str) -> float:
    """The numeric parameter `name`, from `values` that have been checked against their parameters."""
    value = values[name]
    assert isinstance(value, int | float)
    return float(value)
