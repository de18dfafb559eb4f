"""The arithmetic of `@reach`, of settings, and of values such as `step=pitch`."""

from __future__ import annotations

import ast
import functools
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from viewer.base.errors import UsageError, suggest

LAUNCH_NAMES = ("width", "height", "channels", "pitch", "group_width", "group_height")
"""The names that clview gives a value for each launch. They win over a parameter of the same name."""

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "ceil": math.ceil,
    "count": len,
    "floor": math.floor,
    "max": max,
    "min": min,
    "sqrt": math.sqrt,
}
_LONGEST_EXPRESSION = 200
_DEEPEST_NAME = 4


def evaluate(expression: str, names: Mapping[str, Any], *, as_c: bool = False, depth: int = 0) -> float:
    """The finite value of `expression`. A name whose value is text stands for a further expression.

    With `as_c`, dividing two integers drops the fraction, as in a host program, except within `ceil`.
    """

    def value_of(node: ast.expr, as_c: bool) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return number
            case ast.Name() | ast.Attribute():
                if (name := ast.unparse(node)) not in names:
                    raise ValueError(f"{name} is not a number or a parameter; {suggest(name, names)}")
                if not isinstance(value := names[name], str):
                    return value
                number = evaluate(value, names, as_c=as_c, depth=depth + 1)
                return int(number) if number.is_integer() else number
            case ast.UnaryOp(ast.USub(), operand):
                return -value_of(operand, as_c)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                a, b = value_of(left, as_c), value_of(right, as_c)
                result = _OPERATORS[type(op)](float(a), float(b))
                return math.trunc(result) if as_c and isinstance(a, int) and isinstance(b, int) else result
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*(value_of(each, as_c and name != "ceil") for each in arguments))
        raise ValueError(
            f"{ast.unparse(node)} is not a number, a parameter or one of {', '.join(_FUNCTIONS)}"
        )

    try:
        if depth > _DEEPEST_NAME:
            raise ValueError("the value depends on itself")
        if not math.isfinite(result := float(value_of(_parsed(expression), as_c))):
            raise ValueError("the value is not finite")
    except UsageError:
        raise
    except (SyntaxError, ValueError, TypeError, ArithmeticError) as error:
        raise UsageError(f"{expression[:60]}: {getattr(error, 'msg', error)}") from error
    return result


def whole(expression: str, names: Mapping[str, Any], subject: str, least: int, most: int) -> int:
    """A count of work-items, elements or pixels, in C's arithmetic. But `width/4` is rounded up.

    A division of a sum is left as C has it, since `(width+3)/4` does its own rounding.
    """
    try:
        count = math.ceil(round(evaluate(expression, names, as_c=not _is_plain_division(expression)), 6))
    except UsageError as error:
        raise UsageError(f"{subject} {error}") from error
    if not least <= count <= most:
        raise UsageError(f"{subject} {expression} comes to {count:,}, and must be from {least} to {most:,}")
    return count


def _is_plain_division(expression: str) -> bool:
    match _parsed(expression) if names_in(expression) is not None else None:
        case ast.BinOp(dividend, ast.Div(), _):
            return not any(isinstance(node, ast.Add | ast.Sub) for node in ast.walk(dividend))
    return False


def names_in(expression: str) -> set[str] | None:
    """The names that `expression` uses, functions apart. None if the text is not arithmetic."""

    def names_of(node: ast.expr) -> set[str]:
        match node:
            case ast.Constant(int() | float()):
                return set()
            case ast.Name() | ast.Attribute():
                return {ast.unparse(node)}
            case ast.UnaryOp(ast.USub(), operand):
                return names_of(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return names_of(left) | names_of(right)
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return set().union(*map(names_of, arguments))
        raise ValueError

    try:
        return names_of(_parsed(expression))
    except (SyntaxError, ValueError):
        return None


def is_expression(text: str, known: Collection[str]) -> bool:
    """Whether `text` is arithmetic in numbers and `known` names alone."""
    return (names := names_in(text)) is not None and all(name in known for name in names)


def split_words(text: str) -> list[str]:
    """Spaces part words, but not within parentheses or around an operator. `a -1` is two words."""
    text = re.sub(r" ?[*/%=,] ?| ?[-+] ", lambda sign: sign[0].strip(), " ".join(text[:2000].split()))
    return split_outside(text, " ")


def split_outside(text: str, separator: str) -> list[str]:
    """`text` cut at each `separator` that is outside all parentheses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return list(filter(None, parts))


@functools.lru_cache(256)
def _parsed(expression: str) -> ast.expr:
    if len(expression) > _LONGEST_EXPRESSION or set(expression) & set("\"'\\#\n"):
        raise ValueError("not a short piece of arithmetic")
    return ast.parse(expression.strip(), mode="eval").body
