"""The arguments of a kernel, with their types resolved and laid out as OpenCL C has them. pycparser parses.

The driver is not asked, since a recipe is read with no driver, and PoCL renames arguments such as `step`.
"""

from __future__ import annotations

import contextlib
import functools
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pycparser import c_ast, c_generator, c_lexer, c_parser  # type: ignore[import-untyped]

from viewer.base.errors import UsageError
from viewer.filters.source.argument import Argument, Field, numbers_of
from viewer.filters.source.preprocessor import whole_number
from viewer.filters.source.program import ALIGNED, PACKED, Program, without_layout_marks

_QUALIFIER = re.compile(
    r"(?:__)?(constant|global|local|private|(?:read|write)_only|read_write|restrict)(?:__)?"
)
_C_WORD = re.compile(
    "const|volatile|typedef|struct|union|enum|void|char|short|int|long|float|double|signed|unsigned|sizeof"
)
# A word that another word follows can only be a type's name.
_TYPE_NAME = re.compile(r"\b(?:(?:struct|union|enum)\s+\w+|([A-Za-z_]\w*)(?=[\s*]+[A-Za-z_]))")
_SYNONYMS = {"size_t": "ulong", "ptrdiff_t": "long", "bool": "uchar"}
_MOST_FIELDS = 256


@dataclass(frozen=True)
class _Type:
    name: str
    fields: tuple[Field, ...] = ()
    nbytes: int = 0
    alignment: int = 1
    qualifiers: frozenset[str] = frozenset()
    is_pointer: bool = False


class _Lexer(c_lexer.CLexer):  # type: ignore[misc]
    """Takes OpenCL's address spaces and access modes for type qualifiers."""

    def token(self) -> Any:
        token = super().token()
        if token and (match := _QUALIFIER.fullmatch(token.value)):
            token.type, token.value = "VOLATILE", match[1]
        return token


class _Layout(NamedTuple):
    is_packed: bool = False
    is_known: bool = True


@functools.lru_cache(64)
def arguments_of(program: Program, kernel: str, opaque: tuple[str, ...] = ()) -> tuple[Argument, ...]:
    """The type names in `opaque` are left unresolved."""
    types = _Types(program, opaque)
    try:
        listed = _parse(f"void clview_kernel{program.kernels[kernel].arguments};")[-1].type.args
    except (c_parser.ParseError, RecursionError) as error:
        raise UsageError(
            f"the arguments of kernel {kernel} are not understood ({str(error).rpartition(': ')[2]}); "
            "if a host program defines a macro there, give it with @define=NAME=VALUE"
        ) from error
    arguments = []
    for node in listed.params if listed else ():
        if isinstance(node, c_ast.Decl):
            found = types.of(node.type, decays=True)
            arguments.append(
                Argument(
                    node.name, found.name, found.is_pointer, found.qualifiers, found.fields, found.nbytes
                )
            )
    return tuple(arguments)


def _parse(text: str) -> list[Any]:
    text = re.sub(r"\b__(const|volatile|signed)(?:__)?\b", r"\1", text)  # GNU's spellings.
    names = {name for name in _TYPE_NAME.findall(text) if name}
    unknown = [name for name in names if not (_C_WORD.fullmatch(name) or _QUALIFIER.fullmatch(name))]
    prelude = "".join(f"typedef int {name};" for name in unknown)
    return list(c_parser.CParser(lexer=_Lexer).parse(prelude + text).ext[len(unknown) :])


class _Types:
    """The types that a program declares. A declaration that does not parse leaves its names unknown."""

    def __init__(self, program: Program, opaque: tuple[str, ...]) -> None:
        self._named: dict[str, _Type] = {}
        self._layout = _Layout()
        for text in program.declarations:
            if re.match(r"\s*(?:typedef|struct|enum)\b", text):
                # Where structures are defined within each other, it is not plain which of them is packed.
                is_plain = ALIGNED not in text and not (PACKED in text and text.count("{") > 1)
                self._layout = _Layout(PACKED in text, is_plain and not program.has_pack_pragma)
                with contextlib.suppress(c_parser.ParseError, RecursionError):
                    for node in _parse(without_layout_marks(text)):
                        found = self.of(node.type)
                        if isinstance(node, c_ast.Typedef) and node.name not in opaque:
                            self._named[node.name] = found

    def of(self, node: Any, *, decays: bool = False) -> _Type:
        """With `decays`, an array is a pointer, as it is among a function's arguments."""
        if isinstance(node, c_ast.TypeDecl):
            found = self.of(node.type)
            # After a pointer's typedef, a const is about the pointer and not about what is pointed to.
            added = set(node.quals or ()) - ({"const"} if found.is_pointer else set())
            return replace(found, qualifiers=found.qualifiers | added)
        if isinstance(node, c_ast.PtrDecl) or (decays and isinstance(node, c_ast.ArrayDecl)):
            target = self.of(node.type)
            return (
                _Type("pointer", is_pointer=True) if target.is_pointer else replace(target, is_pointer=True)
            )
        if isinstance(node, c_ast.ArrayDecl):
            length = node.dim and whole_number(c_generator.CGenerator().visit(node.dim))
            return _array(self.of(node.type), length)
        if isinstance(node, c_ast.IdentifierType):
            return self._named.get(node.names[0]) or _basic(node.names)
        if isinstance(node, c_ast.Enum):
            return _basic(["int"])
        if isinstance(node, c_ast.Struct):
            tag = f"struct {node.name or ''}".strip()
            if node.decls is not None:
                self._named[tag] = self._structure(tag, node.decls)
            return self._named.get(tag, _Type(tag))
        return _Type(type(node).__name__.lower())

    def _structure(self, name: str, members: list[Any]) -> _Type:
        fields: list[Field] = []
        offset, widest = 0, 1
        for member in members:
            found = self.of(member.type)
            if found.is_pointer or not (found.fields and member.name and self._layout.is_known):
                return _Type(name)
            alignment = 1 if self._layout.is_packed else found.alignment
            offset += -offset % alignment
            fields += _moved(found.fields, member.name, offset)
            offset, widest = offset + found.nbytes, max(widest, alignment)
        is_usable = len(fields) <= _MOST_FIELDS
        return _Type(name, tuple(fields), offset + -offset % widest, widest) if is_usable else _Type(name)


def _basic(words: list[str]) -> _Type:
    name = next((word for word in words if word not in ("signed", "unsigned", "int")), "int")
    name = _SYNONYMS.get(name, "u" * ("unsigned" in words) + name)
    fields, nbytes = numbers_of(name)
    return _Type(name, fields, nbytes, nbytes or 1)


def _array(item: _Type, length: int | None) -> _Type:
    if not (length and 0 < length <= 1 << 16 and item.fields) or item.is_pointer:
        return _Type("array")
    first, nbytes = item.fields[0], length * item.nbytes
    if len(item.fields) == 1 and not first.path and first.nbytes == item.nbytes:
        fields = [first._replace(length=first.length * length)]
    elif length * len(item.fields) <= _MOST_FIELDS:
        fields = [f for index in range(length) for f in _moved(item.fields, str(index), index * item.nbytes)]
    else:
        return _Type("array")
    return _Type("array", tuple(fields), nbytes, item.alignment, item.qualifiers)


def _moved(fields: tuple[Field, ...], name: str, offset: int) -> list[Field]:
    return [field._replace(path=f".{name}{field.path}", offset=offset + field.offset) for field in fields]
