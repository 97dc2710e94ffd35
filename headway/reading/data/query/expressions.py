"""Rewrites expressions so that each use of a cell gets either its text or its value.

Every column holds the text of its cells, so whatever a query only passes along arrives as it was written.
Where the query computes, compares or sorts, the conversion for the column's type is put around it.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from headway.reading.data.ingest.cell_patterns import PLAIN
from headway.reading.data.ingest.type_inference import ColumnType, type_of
from headway.reading.data.query.scope import Cells, Field, Origin, Scope, combined
from headway.reading.data.query.syntax import (
    Node,
    Parser,
    QueryError,
    arguments,
    expressions,
    function_name,
    literal,
    replace_node,
)
from headway.text.numbers import SCALE_ABBREVIATIONS

# Functions that return their first argument, unchanged, from one of the rows.
ROW_PICKERS = (
    r"lag|lead|first|last|(first|last|nth|any)_value|arbitrary|mode|arg_?(min|max)(_null)?|(min|max)_by"
)
# Functions whose arguments are all text.
TEXTUAL = (
    r"\|\||!?~~.*|\^@|concat(_ws)?|.*like.*|regexp_.*|(try_)?strptime|[lr]?trim|lower|upper|[lu]case|replace"
    r"|translate|reverse|len|length|strlen|char_length|contains|(starts|ends)_with|prefix|suffix|instr|strpos"
    r"|position|str(ing)?_(split.*|agg|to_array)|split|group_concat|listagg|list|array_agg|strip_accents"
)
# Functions whose first argument is text, and whose others are positions or counts.
TEXT_FIRST = r"substr(ing)?|left|right|[lr]pad|split_part|repeat"
EQUALITIES = r"COMPARE_(EQUAL|NOTEQUAL|IN|NOT_IN|DISTINCT_FROM|NOT_DISTINCT_FROM)"


class Expressions:
    def __init__(self, parser: Parser, subquery: Callable[[Node, Scope], list[Field]]) -> None:
        self._parser = parser
        self._subquery = subquery
        self.conversions: dict[ColumnType, str] = {}  # the name of the macro for each
        self.computed_with: set[Origin] = set()
        self.sorted_as_text: set[Origin] = set()

    def value(self, node: Node, scope: Scope) -> None:
        self.convert(node, self.visit(node, scope))

    def order(self, node: Node, cells: Cells | None) -> None:
        if cells and cells.type.kind == "text":
            self.sorted_as_text |= cells.origins
        self.convert(node, cells)

    def convert(self, node: Node, cells: Cells | None) -> None:
        if cells is None:
            return
        column, name = cells.type, ", ".join(sorted({column for _, column in cells.origins}))
        if column.kind == "mixed":
            raise QueryError(f"{name} are written in different ways. CAST each one before combining them.")
        if column.kind == "date" and column.doubt:
            raise QueryError(
                f"The dates in {name} are ambiguous: {column.doubt} may be day or month first. If the "
                "source or the user says which, use strptime(column, format) and say so. Otherwise ask."
            )
        self.computed_with |= cells.origins
        if column.kind == "text":
            self._wrap(node, "nullif(x, '')")
        else:
            self._wrap(node, self.conversions.setdefault(column, f"value_{len(self.conversions)}") + "(x)")

    def _wrap(self, node: Node, sql: str) -> None:
        replace_node(node, self._parser.expression(sql, x=dict(node)))

    def visit(self, node: Node, scope: Scope) -> Cells | None:
        """Rewrite what is below the node, and say whether its own result is the text of cells."""
        match node["class"], node["type"]:
            case "COLUMN_REF", _:
                return scope.find(node)
            case "FUNCTION" | "WINDOW", _:
                return self._function(node, scope)
            case "STAR", _:
                raise QueryError("Name the columns, rather than use * inside an expression.")
            case "SUBQUERY", _:
                return self._nested(node, scope)
            case "CASE", _:
                for check in node["case_checks"]:
                    self.value(check["when_expr"], scope)
                return self._branches(
                    [*(c["then_expr"] for c in node["case_checks"]), node["else_expr"]], scope
                )
            case _, "OPERATOR_COALESCE":
                return self._branches(node["children"], scope, skips_blanks=True)
            case ("COMPARISON" | "BETWEEN", _) | (_, "COMPARE_IN" | "COMPARE_NOT_IN"):
                operands = [(operand, self.visit(operand, scope)) for operand in expressions(node)]
                self._compare(operands, node["type"])
            case "CAST", _:
                cells = self.visit(node["child"], scope)
                target = node["type_expr"].get("type_name", "").upper()
                if target not in ("VARCHAR", "TEXT", "STRING", "CHAR", "TIME", "INTERVAL"):
                    self.convert(node["child"], cells)
            case ("COLLATE", _) | (_, "ARRAY_SLICE" | "ARRAY_EXTRACT"):
                for part in expressions(node):
                    self.visit(part, scope)
            case _:
                for part in expressions(node):
                    self.value(part, scope)
        return None

    def _function(self, node: Node, scope: Scope) -> Cells | None:
        name, given = function_name(node), arguments(node)
        if not node.get("is_operator"):
            scope = replace(scope, aliases_first=False)
        for clause in expressions({key: part for key, part in node.items() if key != "arguments"}):
            if clause in node.get("partitions", []):
                self.visit(clause, scope)
            else:
                self.order(clause, self.visit(clause, scope))
        if name == "if" and len(given) == 3:
            self.value(given[0], scope)
            return self._branches(given[1:], scope)
        if name == "ifnull":
            return self._branches(given, scope, skips_blanks=True)
        if name in ("lag", "lead") and len(given) == 3:
            return self._branches(given[::2], scope)
        found = [self.visit(argument, scope) for argument in given]
        if not found or re.fullmatch(TEXTUAL, name):
            return None
        first = found[0]
        if name == "nullif" and len(given) == 2 and literal(given[1], "STRING") is not None:
            return first
        if name in ("min", "max") and len(given) == 1:
            return self._min_or_max(node, first)
        if name in ("sum", "avg", "mean") and first and first.type.mixes_units:
            raise QueryError(
                f"{', '.join(sorted(column for _, column in first.origins))} has no single {name}, since its "
                f"cells are in different units or currencies: {', '.join(first.type.examples)}. "
                "Give a result for each unit, with regexp_extract to part the number from it."
            )
        if name == "count" and first and first.type.kind == "code":
            found[0] = replace(first, type=ColumnType())
        picks = re.fullmatch(ROW_PICKERS, name) is not None
        keeps_text = picks or re.fullmatch(TEXT_FIRST, name)
        for argument, cells in list(zip(given, found, strict=True))[bool(keeps_text) :]:
            self.convert(argument, cells)
        return first if picks and len(given) < 3 else None

    def _min_or_max(self, node: Node, cells: Cells | None) -> Cells | None:
        """Rewrites min or max to compare values. A duration, code or 04/2024 comes out as its text."""
        [argument] = node["arguments"]
        text = argument | {"expression": dict(argument["expression"])}
        self.order(argument["expression"], cells)
        if not (_is(cells, "duration", "code") or (cells and cells.type.readings == ("month_number",))):
            return None
        name = f"arg_{function_name(node)}"
        node.update(function_name=name, qualified_name={"path": [name]}, arguments=[text, argument])
        return cells

    def _branches(self, branches: list[Node], scope: Scope, *, skips_blanks: bool = False) -> Cells | None:
        """Rewrites the branches of CASE or coalesce. They stay text unless one is a computed value."""
        found = [(branch, self.visit(branch, scope)) for branch in branches]
        others = [branch for branch, cells in found if not cells]
        if any(map(_is_computed, others)) and not any(_is(cells, "text") for _, cells in found):
            for branch, cells in found:
                self.convert(branch, cells)
            return None
        if skips_blanks:
            for branch, cells in found[:-1]:
                if cells:
                    self._wrap(branch, "nullif(x, '')")
        known: list[Cells | None] = [cells for _, cells in found if cells]
        result = combined(known)
        if result and any(literal(other) is not None for other in others):
            return replace(result, type=replace(result.type, plain=False, scale_words=True))
        return result

    def _nested(self, node: Node, scope: Scope) -> Cells | None:
        fields = self._subquery(node["subquery"]["node"], scope)
        cells = fields[0].cells if len(fields) == 1 else None
        if not node.get("child"):
            return cells if node["subquery_type"] == "SCALAR" else None
        select = self._parser.parse("SELECT cell FROM (SELECT 1) AS listed(cell)")
        operands = [(node["child"], self.visit(node["child"], scope)), (select["select_list"][0], cells)]
        if len(fields) == 1:
            self._compare(operands, node["comparison_type"])
            select["from_table"]["subquery"]["node"] = node["subquery"]["node"]
            node["subquery"]["node"] = select
        return None

    def _compare(self, operands: list[tuple[Node, Cells | None]], comparison: str) -> None:
        known = [cells for _, cells in operands if cells]
        strings = [(node, text) for node, _ in operands if (text := literal(node, "STRING")) is not None]
        typed = [cells for cells in known if cells.type.kind != "text"]
        if not typed:
            return
        all_text = len(known) + len(strings) == len(operands)
        if all_text and re.fullmatch(EQUALITIES, comparison):
            columns = [cells.type for cells in known]
            if not _equal_by_value(columns, [text for _, text in strings]):
                return
        for node, cells in operands:
            self.convert(node, cells)
        for node, text in strings:
            self.convert(node, _as_cell(text, typed[0].type))


def _is(cells: Cells | None, *kinds: str) -> bool:
    return cells is not None and cells.type.kind in kinds


def _is_computed(node: Node) -> bool:
    if node["class"] == "CONSTANT":
        return literal(node, "INTEGER", "NUMERIC") is not None
    return re.fullmatch(f"{TEXTUAL}|{TEXT_FIRST}", function_name(node)) is None


def _equal_by_value(columns: list[ColumnType], strings: list[str]) -> bool:
    """Whether = compares values, so that '1000' finds "1,000". 'Cancelled' and '007' compare as text."""
    kinds = {column.kind for column in columns}
    if kinds not in ({"number"}, {"date"}) or any(column.sql == "DOUBLE" for column in columns):
        return False
    if not strings:
        return not any(column.misfits for column in columns)
    return all(re.fullmatch(PLAIN if kinds == {"number"} else r"\d{4}-\d\d-\d\d.*", text) for text in strings)


def _as_cell(text: str, column: ColumnType) -> Cells | None:
    """How to read a string that is compared with the values of a column, or None if it is only text."""
    own = type_of([text])
    if column.time_of_day:
        return Cells(column)
    if own.kind == "date":
        return Cells(column if own.doubt and column.kind == "date" else own)
    unit = "".join(own.units)
    if column.scaled and unit in SCALE_ABBREVIATIONS:
        own = replace(own, scaled=True, digits=own.digits + SCALE_ABBREVIATIONS[unit])
    elif unit and unit not in column.units and (any(column.units) or unit in SCALE_ABBREVIATIONS):
        raise QueryError(f"'{text}' is not in the column's unit. Compare with a plain number in that unit.")
    if own.doubt and column.mark == "," and "," in text:
        return Cells(replace(own, readings=(",",), decimals=3))
    return None if own.kind == "text" else Cells(own)
