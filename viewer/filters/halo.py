"""The arithmetic of `@reach`: how far a filter reads beyond the pixel that it writes."""

from __future__ import annotations

import ast
import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from viewer.base.errors import KernelError
from viewer.filters.parameter import Value

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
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


@functools.lru_cache(128)
def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def evaluate_reach(expression: str, values: Mapping[str, Value]) -> int:
    """`expression` of the parameters' `values`, rounded up to whole pixels."""

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return number
            case ast.Name(name) if name in values:
                return values[name]
            case ast.UnaryOp(ast.USub(), operand):
                return -float(value_of(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](float(value_of(left)), float(value_of(right)))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(value_of, arguments))
        raise ValueError(
            f"{ast.unparse(node)} is not a number, a parameter or one of {', '.join(_FUNCTIONS)}"
        )

    try:
        if len(expression) > _LONGEST_EXPRESSION or set(expression) & set("\"'\\"):
            raise ValueError("not a short piece of arithmetic")
        return max(math.ceil(value_of(_parsed(expression))), 0)
    except (SyntaxError, ValueError, TypeError, ArithmeticError) as error:
        raise KernelError(f"@reach {expression[:60]}: {getattr(error, 'msg', error)}") from error
