"""Works out the sums that a model writes as {= expression | decimals}."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from hopcite.agent.language.figures import may_be_year

SUM = re.compile(r"\{=([^{}|]{1,400})(?:\|\s*(\d)\s*)?\}")
DEFAULT_DECIMALS = 2

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


class Sum(NamedTuple):
    expression: str
    operands: list[float]
    result: str


def work_out(match: re.Match[str]) -> Sum:
    """Raises ValueError for anything but plain arithmetic with a finite result."""
    expression = re.sub(r"(?<=\d),(?=\d{3})|[$€£]", "", match[1]).strip()
    operands: list[float] = []
    try:
        value = _value(ast.parse(expression, mode="eval").body, operands)
        step = Decimal(10) ** -int(match[2] or DEFAULT_DECIMALS)
        rounded = Decimal(f"{value:.15g}").quantize(step, ROUND_HALF_UP) + 0
        result = f"{rounded:f}" if may_be_year(value) else f"{rounded:,f}"
    except (SyntaxError, ArithmeticError, RecursionError) as error:
        raise ValueError(expression) from error
    return Sum(expression, operands, result if match[2] else result.rstrip("0").rstrip("."))


def _value(node: ast.expr, operands: list[float]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            operands.append(float(number))
            return float(number)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, operands)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, operands), _value(right, operands))
        case ast.Call(func=ast.Name(id="abs"), args=[argument], keywords=[]):
            return abs(_value(argument, operands))
    raise ValueError("not arithmetic")
