"""The `calculate` tool: evaluates an arithmetic expression in decimal arithmetic."""

import ast
import decimal
import operator
import re
import statistics
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict

from headway.evidence import Passage
from headway.tools.tool import Context, Outcome, Tool

LONGEST_EXPRESSION = 2_000
SHOWN_DIGITS = 12  # the significant digits of a result that is not exact
# Limiting the exponent limits the time of every operation, even 9 ** 9 ** 9.
ARITHMETIC = decimal.Context(prec=100, Emax=99, Emin=-99, rounding=decimal.ROUND_HALF_UP)
SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})


def _round(number: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places))


def _floor_divide(left: Decimal, right: Decimal) -> Decimal:
    return (left / right).to_integral_value(decimal.ROUND_FLOOR)


OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _floor_divide,
    ast.Mod: lambda left, right: left - right * _floor_divide(left, right),
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "round": _round,
    "abs": Decimal.copy_abs,
    "sqrt": lambda number: number.sqrt(),
    "exp": lambda number: number.exp(),
    "ln": lambda number: number.ln(),
    "log10": lambda number: number.log10(),
    "floor": lambda number: number.to_integral_value(decimal.ROUND_FLOOR),
    "ceil": lambda number: number.to_integral_value(decimal.ROUND_CEILING),
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers, Decimal(0)),
    "mean": lambda *numbers: sum(numbers, Decimal(0)) / len(numbers),
    "median": lambda *numbers: statistics.median(numbers),
}
USAGE = f"Use numbers, + - * / ** and {', '.join(FUNCTIONS)}, days('2024-01-31', '2024-03-01')."


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    expression: str


class ExpressionError(ValueError):
    """The expression cannot be evaluated. The message tells the model how to correct it."""


class Calculation:
    def __init__(self, expression: str) -> None:
        if len(expression) > LONGEST_EXPRESSION:
            raise ExpressionError(f"The expression is longer than {LONGEST_EXPRESSION:,} characters.")
        self._source = expression.translate(SIGNS)
        self.literals: list[str] = []
        if found := re.search(r"(?<![\d.])\d{1,3}(,\d{3})+(?!\d)", self._source):
            raise ExpressionError(
                f"{found[0]} is unclear. Drop thousands separators, and put a space after commas."
            )
        if found := re.search(r"(?<!['\"\d])\d{4}-\d\d-\d\d(?!\d)", self._source):
            raise ExpressionError(f"Put {found[0]} in quotes, inside days().")
        if re.search(r"%\s*([-+*/),]|$)", self._source):
            raise ExpressionError("Write a percentage as a fraction: 15% is 15 / 100.")

    def result(self) -> str:
        try:
            with decimal.localcontext(ARITHMETIC) as context:
                value = self._value(ast.parse(self._source, mode="eval").body)
                if not value.is_finite():
                    raise decimal.InvalidOperation
                if context.flags[decimal.Inexact]:
                    context.prec = max(SHOWN_DIGITS, min(value.adjusted() + 3, 50))
                return f"{value.normalize() + 0:f}"
        except ZeroDivisionError as error:
            raise ExpressionError("It divides by zero.") from error
        except decimal.Overflow as error:
            raise ExpressionError("A number in it has over 100 digits.") from error
        except decimal.DecimalException as error:
            raise ExpressionError("It has no defined value, like sqrt(-1) or 0 / 0.") from error
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ExpressionError(f"That is not an arithmetic expression. {USAGE}") from error

    def _value(self, node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
                text = ast.get_source_segment(self._source, node) or ""
                self.literals.append(text)
                return +Decimal(text)
            case ast.BinOp() if type(node.op) in OPERATORS:
                return OPERATORS[type(node.op)](self._value(node.left), self._value(node.right))
            case ast.UnaryOp() if type(node.op) in OPERATORS:
                return OPERATORS[type(node.op)](self._value(node.operand))
            case ast.Call(func=ast.Name(id="days"), args=[start, end], keywords=[]):
                return Decimal(-(self._date(start) - self._date(end)).days)
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
                return self._call(name, node.args)
        raise ExpressionError(f"{ast.unparse(node)[:60]} is not understood. {USAGE}")

    def _call(self, name: str, given: list[ast.expr]) -> Decimal:
        match given:
            case [ast.List(elts=items) | ast.Tuple(elts=items)]:
                given = items
            case [number, ast.Constant(value=int(places))] if name == "round":
                return _round(
                    self._value(number), Decimal(places)
                )  # The precision is not recorded as an input.
        numbers = [self._value(item) for item in given]
        try:
            return FUNCTIONS[name](*numbers)
        except (TypeError, ValueError) as error:
            raise ExpressionError(f"{name}() does not take {len(numbers)} numbers.") from error

    def _date(self, node: ast.expr) -> date:
        text = str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
        self.literals.append(text)
        try:
            return date.fromisoformat(text)
        except ValueError as error:
            raise ExpressionError(f"{text[:60]} is not a date such as '2024-01-31'.") from error


async def _run(arguments: dict[str, Any], context: Context) -> Outcome:
    expression = " ".join(Arguments.model_validate(arguments).expression.split())
    try:
        calculation = Calculation(expression)
        result = calculation.result()
    except ExpressionError as error:
        return Outcome("bad_arguments", str(error))
    passage = Passage(
        text=f"{expression} = {result}",
        title="Calculation",
        url="tool:calculate",
        form="computation",
        computation=expression,
        typed=list(dict.fromkeys(calculation.literals)),
    )
    return Outcome("ok", passages=[passage])


CALCULATE = Tool(
    name="calculate",
    description="Arithmetic: + - * / **, round, sqrt, ln, min, max, mean, days('2024-01-31', '2024-03-01').",
    schema={"type": "object", "properties": {"expression": {"type": "string"}}, "required": ["expression"]},
    run=_run,
)
