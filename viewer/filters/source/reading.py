"""A kernel file's code, preprocessed and parsed."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from viewer.base.errors import UsageError
from viewer.filters.inference.usage import Usage
from viewer.filters.source.argument import NATIVE_TYPES, Argument, plain_arguments
from viewer.filters.source.preprocessor import Macros, Preprocessed, preprocess
from viewer.filters.source.program import Program, split_program
from viewer.runtime.kernel_text import KernelText, without_comments

_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|.)*", re.MULTILINE)
_FORMAT_MACRO = re.compile(r"\b(?:CHANNELS|BITS|SAMPLE|PIXEL|LANES|HAS_ALPHA)\b")


@dataclass(frozen=True)
class Code:
    preprocessed: Preprocessed
    opaque: tuple[str, ...]
    other_formats: tuple[Program, ...] = ()
    """The same code as pixel.h's macros make it for other kinds of picture."""
    is_built_in: bool = False

    @property
    def program(self) -> Program:
        return split_program(self.preprocessed.code)

    @property
    def kernels(self) -> list[str]:
        return list(self.program.kernels)

    @property
    def numbers(self) -> Mapping[str, int]:
        return self.preprocessed.numbers

    @property
    def error(self) -> str | None:
        return self.preprocessed.error

    def arguments(self, kernel: str) -> tuple[Argument, ...]:
        if self.is_built_in:
            return plain_arguments(self.program.kernels[kernel].arguments)
        from viewer.filters.source.signature import arguments_of

        arguments = arguments_of(self.program, kernel, self.opaque)
        for other in self.other_formats:
            if kernel not in other.kernels or arguments_of(other, kernel, self.opaque) != arguments:
                raise UsageError(
                    f"the arguments of kernel {kernel} change with the picture's format; "
                    "give them pixel.h's types, pixel and sample, or fixed ones"
                )
        return arguments

    def readable_arguments(self) -> dict[str, tuple[Argument, ...]]:
        """Each kernel's arguments, or none where they are not understood."""
        found: dict[str, tuple[Argument, ...]] = dict.fromkeys(self.kernels, ())
        for kernel in found:
            with contextlib.suppress(UsageError):
                found[kernel] = self.arguments(kernel)
        return found

    def usage(self, kernel: str) -> Usage:
        expanded = self.preprocessed.expanded
        macros = tuple((name, value, name in expanded) for name, value in self.numbers.items())
        return Usage(self.program.code_of(kernel), macros)


def read_code(text: KernelText, macros: Macros | None) -> Code:
    """With no `macros`, the file is a built-in: its plain signatures need no preprocessor or parser."""
    own = text.files[0].text
    if macros is None:
        return Code(Preprocessed(_DIRECTIVE.sub("", without_comments(own))), NATIVE_TYPES, is_built_in=True)
    if not _uses_pixel_h(text):
        return Code(preprocess(text.code, macros), ())
    formats = [(1, 32), (2, 16), (3, 8)] if _FORMAT_MACRO.search(own) else []
    others = (split_program(preprocess(_for_format(text, *each), macros).code) for each in formats)
    return Code(preprocess(_for_format(text, 4, 8), macros), NATIVE_TYPES, tuple(others))


def foreign_names(text: KernelText, macros: Macros) -> frozenset[str]:
    """The names that the file's conditions test, and that only the compiler can know."""
    return read_code(text, macros).preprocessed.foreign


def _uses_pixel_h(text: KernelText) -> bool:
    return "CLVIEW_PIXEL_H" in text.code


def _for_format(text: KernelText, channels: int, bits: int) -> str:
    return f"#define CHANNELS {channels}\n#define BITS {bits}\n{text.code}"
