"""One parameter of a filter: the values that are allowed, and how a key steps through them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from viewer.base.errors import UsageError, suggest
from viewer.base.values import as_choice, as_integer, as_number, as_numbers, number_text, shown
from viewer.filters.expression import is_expression, names_in, split_words

Value = int | float | str | tuple[float, ...]
"""A number; a choice, a file's absolute path, or expressions for numbers; or a list of numbers."""

Kind = Literal["int", "float", "choice", "list", "picture"]

_FLAGS = ("odd", "log", "pixels", "list", "square", "soft", "curve", "cube")
_NUMBERS = re.compile(r"\s*(?:[-+.\d][-+.,\deEfF]*+\s*)*+")
_LARGEST_FLOAT32 = 3.4028234e38
_MOST_CURVE_POINTS = 32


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
    """`odd`; `log`, for a slider's scale; `pixels`, for a length; `square`, for a list of n×n numbers;
    `soft`, for a range that binds only the slider; `curve`, for a list of x y pairs; `cube`, for a file."""
    type_range: tuple[float, float] = (-_LARGEST_FLOAT32, _LARGEST_FLOAT32)
    """What the kernel's argument can hold."""
    help: str = ""
    is_buffer: bool = field(default=False, compare=False)
    """The argument is a buffer, and so takes numbers, a file of numbers or a picture."""
    names: frozenset[str] = field(default=frozenset(), compare=False)
    """What an expression for the value may use. A built-in filter takes no expressions, and has none."""
    example: str = field(default="", compare=False)

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float")

    def annotated(self, annotation: str) -> Parameter:
        """With what follows `@param NAME`: `[MIN..MAX | a|b|c] [FLAG...] [= DEFAULT] [: HELP]`."""
        head, _, rest = annotation.partition("=")
        default, _, help_text = rest.partition(":")
        if not head.strip() and self._is_expression(default):
            return replace(self, default=default.strip(), help=help_text.strip())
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
        if default.strip() and self.kind == "picture" and self.is_buffer and _NUMBERS.fullmatch(default):
            result = replace(result, kind="list")
        elif default.strip() and self.kind == "picture":
            raise UsageError(f"the picture {self.name} cannot have a default")
        return replace(result, default=result.checked(default.strip())) if default.strip() else result

    def checked(self, value: object, folder: Path | None = None) -> Value:
        """`value` in this parameter's own type. A relative path starts from `folder`."""
        match self.kind:
            case "choice":
                return as_choice(value, self.choices, self.name)
            case "picture" | "list":
                return self._checked_buffer(value, folder or Path.cwd())
        if isinstance(value, str) and re.fullmatch(r"\s*[-+]?\d*\.\d*[fF]\s*", value):
            value = value.strip()[:-1]  # As C writes a float.
        if isinstance(value, str) and self._is_expression(value):
            return value.strip()
        if isinstance(value, str) and (unknown := (names_in(value) or set()) - self.names) and self.names:
            name = min(unknown)
            raise UsageError(f"{self.name} cannot use {name}; {suggest(name, sorted(self.names))}")
        number = as_integer(value, self.name) if self.kind == "int" else as_number(value, self.name)
        self._check_range(number)
        return number

    def carried_over(self, value: Value | None) -> Value | None:
        """What becomes of a `value` from before this parameter's declaration changed."""
        if self.is_number and isinstance(value, int | float) and "soft" not in self.flags:
            value = self.nearest(value)
        try:
            return self.checked(value)
        except UsageError:
            return self.default

    def is_version_1(self, value: Value) -> bool:
        """Whether the first release took `value` for this parameter."""
        if isinstance(value, str):
            return self.kind == "choice" or (self.kind == "picture" and is_file(value))
        low, high = self._range
        return self.kind != "picture" if isinstance(value, tuple) else low <= value <= high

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
        if "cube" in self.flags:
            return "the path of a .cube file"
        if "curve" in self.flags:
            return f"2 to {_MOST_CURVE_POINTS} pairs of x and y, with x rising"
        if self.kind == "picture":
            return "a picture's path" + ", numbers or a file of numbers" * bool(self.is_buffer and self.names)
        if self.kind == "list":
            return f"{self.length or ('n×n' if 'square' in self.flags else 'some')} numbers"
        noun = (
            "an odd number" if "odd" in self.flags else "a whole number" if self.kind == "int" else "a number"
        )
        if self.minimum is None or self.maximum is None:
            return noun
        noun += ", usually" * ("soft" in self.flags)
        return f"{noun} from {number_text(self.minimum)} to {number_text(self.maximum)}"

    @property
    def _range(self) -> tuple[float, float]:
        low, high = self.type_range
        if self.minimum is None or self.maximum is None:
            return low, high
        return max(low, self.minimum), min(high, self.maximum)

    def _check_range(self, number: float) -> None:
        low, high = self.type_range if "soft" in self.flags else self._range
        if not low <= number <= high or ("odd" in self.flags and self.is_number and number % 2 != 1):
            allowed = (
                f"from {low:g} to {high:g}"
                if self.minimum is None or "soft" in self.flags or not self.is_number
                else self.describe()
            )
            raise UsageError(
                f"{self.name} must be {self.describe() if low <= number <= high else allowed}, not {number:g}"
            )

    def _is_expression(self, text: str) -> bool:
        is_arithmetic = self.is_number and self.names and is_expression(text, self.names)
        return bool(is_arithmetic) and not re.fullmatch(r"\s*[-+]?[\d._]+(?:[eE][-+]?\d+)?\s*", text)

    def _is_expression_list(self, text: str) -> bool:
        words = split_words(text) if self.names and (self.kind == "list" or self.is_buffer) else []
        return all(is_expression(word, self.names) for word in words) and any(map(names_in, words))

    def _checked_buffer(self, value: object, folder: Path) -> Value:
        is_text = isinstance(value, str | Path) and re.fullmatch(r"[^\0]+", str(value))
        path = absolute_path(str(value), folder) if is_text else ""
        if "cube" in self.flags:
            if not path.lower().endswith(".cube"):
                raise UsageError(f"{self.name} must be {self.describe()}, not {shown(value)}")
            return path
        if is_text and self._is_expression_list(str(value)) and not os.path.lexists(path):
            self.checked_list((self.nearest(1),) * len(words := split_words(str(value))))
            return " ".join(words)
        is_numbers = not is_text or _NUMBERS.fullmatch(str(value))
        if self.kind == "picture":
            is_path = bool(is_text) and (not is_numbers or os.path.lexists(path))
        else:
            is_path = self.is_buffer and not is_numbers and bool(re.search(r"\.[A-Za-z]\w+$", path))
        if is_path:
            return path
        if self.kind == "picture" and not (self.is_buffer and self.names):
            raise UsageError(f"{self.name} must be a picture's path, not {shown(value)}")
        return self.checked_list(as_numbers(value, self.name))

    def checked_list(self, numbers: tuple[float, ...]) -> tuple[float, ...]:
        if "curve" in self.flags:
            xs = numbers[::2]
            if len(numbers) % 2 or not 2 <= len(xs) <= _MOST_CURVE_POINTS or sorted(set(xs)) != list(xs):
                raise UsageError(f"{self.name} must be {self.describe()}, with spaces between")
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


def is_file(value: Value) -> bool:
    """Whether a checked value names a file. Any other text is a choice or arithmetic."""
    return isinstance(value, str) and Path(value).is_absolute()


def absolute_path(text: str, folder: Path | None) -> str:
    """A path as people type it, with `~` for their home. A relative path starts from `folder`."""
    # Path.expanduser raises for a name such as "~draft.cl", which this leaves alone.
    return os.path.normpath((folder or Path.cwd()) / os.path.expanduser(text))  # noqa: PTH111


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
