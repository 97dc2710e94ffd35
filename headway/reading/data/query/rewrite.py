"""Follows columns through a query's joins, subqueries and unions, so that each keeps its type."""

import copy
from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest

from headway.reading.data.identifiers import quoted
from headway.reading.data.query.expressions import Expressions
from headway.reading.data.query.scope import Field, Scope, combined, renamed
from headway.reading.data.query.syntax import (
    Node,
    Parser,
    QueryError,
    ctes,
    expressions,
    literal,
    output_name,
    replace_node,
    walk,
)


class Rewrite:
    """Changes a query's tree in place. Each method returns the columns of what it was given."""

    def __init__(self, parser: Parser, table: Callable[[str], list[Field]]) -> None:
        self._parser = parser
        self._table = table
        self.expressions = Expressions(parser, self.query)

    def query(self, node: Node, scope: Scope) -> list[Field]:
        for name, cte in ctes(node):
            inner = cte["query_node"]
            if inner["type"] == "RECURSIVE_CTE_NODE":
                fields = renamed(self.query(inner["left"], scope), cte["aliases"])
                self.query(inner["right"], replace(scope, ctes=scope.ctes | {name: fields}))
            else:
                fields = renamed(self.query(inner, scope), cte["aliases"])
            scope = replace(scope, ctes=scope.ctes | {name: fields})
        if node["type"] == "SELECT_NODE":
            return self._select(node, scope)
        if node["type"] == "SET_OPERATION_NODE":
            return self._set_operation(node, scope)
        raise QueryError("Write exactly one SELECT statement, with only SELECT inside it.")

    def _select(self, node: Node, outer: Scope) -> list[Field]:
        scope = outer.inner(self._source(node["from_table"], outer))
        outputs: list[tuple[Field, Node]] = []
        for item in node["select_list"]:
            if item["class"] == "STAR":
                outputs += self._star(item, scope)
                continue
            if not output_name(item):  # else it would be named after the conversions put into it
                item["alias"] = self._parser.text(item)
            output = Field(output_name(item), self.expressions.visit(item, scope))
            outputs.append((output, item))
            scope = replace(scope, aliases=[*scope.aliases, output])
        for group in node["group_expressions"]:
            self.expressions.visit(group, scope)
        for clause in ("where_clause", "having", "qualify"):
            if node.get(clause):
                self.expressions.value(node[clause], replace(scope, aliases_first=clause == "having"))
        for modifier in node["modifiers"]:
            if modifier["type"] == "ORDER_MODIFIER":
                self._order(modifier, outputs, scope, node)
            else:
                for part in expressions(modifier):
                    self.expressions.visit(part, scope)
        return [output for output, _ in outputs]

    def _star(self, star: Node, scope: Scope) -> list[tuple[Field, Node]]:
        excluded = {("", name.lower()) for name in star["exclude_list"]}
        excluded |= {(one["table"].lower(), one["column"].lower()) for one in star["qualified_exclude_list"]}
        replaced = {entry["key"].lower(): entry["value"] for entry in star["replace_list"]}
        names = {entry["key"]["column"].lower(): entry["value"].lower() for entry in star["rename_list"]}
        table = star["relation_name"].lower()
        outputs = []
        for known in scope.fields:
            hidden = known.joined and not table
            if (
                hidden
                or table not in ("", known.table)
                or excluded & {("", known.name), (known.table, known.name)}
            ):
                continue
            item = replaced.get(known.name)
            cells = self.expressions.visit(item, scope) if item else known.cells
            path = [part for part in (known.table, known.name) if part]
            column = {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": path}
            outputs.append((Field(names.get(known.name, known.name), cells), item or column))
        return outputs

    def _order(self, modifier: Node, outputs: list[tuple[Field, Node]], scope: Scope, select: Node) -> None:
        first = modifier["orders"][0]
        if first["expression"]["class"] == "STAR":  # ORDER BY ALL
            numbers = (self._parser.expression(str(n + 1)) for n in range(len(outputs)))
            modifier["orders"] = [first | {"expression": number} for number in numbers]
        for order in modifier["orders"]:
            key = order["expression"]
            index = _position(key, [output.name for output, _ in outputs])
            if index is None:
                cells = self.expressions.visit(key, scope)
            elif cells := outputs[index][0].cells:
                replace_node(key, copy.deepcopy(outputs[index][1]))
            if cells and select["aggregate_handling"] == "FORCE_AGGREGATES" and not _calls_function(key):
                # After GROUP BY ALL, DuckDB sorts only by outputs as they are and by aggregates.
                replace_node(key, self._parser.expression("any_value(x)", x=dict(key)))
            self.expressions.order(key, cells)

    def _set_operation(self, node: Node, scope: Scope) -> list[Field]:
        sides = [self.query(child, scope) for child in node["children"]]
        if node["setop_type"] == "UNION_BY_NAME":
            names = dict.fromkeys(known.name for side in sides for known in side)
            stacks = [[known for side in sides for known in side if known.name == name] for name in names]
        else:
            stacks = [[known for known in stack if known] for stack in zip_longest(*sides)]
        fields = [Field(stack[0].name, combined([known.cells for known in stack])) for stack in stacks]
        if any(modifier["type"] == "ORDER_MODIFIER" for modifier in node["modifiers"]):
            # A union can only be sorted by its columns as they are, so a SELECT around it does the sorting.
            select = self._parser.parse("SELECT * FROM (SELECT 1) AS stacked")
            select["from_table"]["subquery"]["node"] = node | {"modifiers": []}
            select["modifiers"] = node["modifiers"]
            node.clear()
            node.update(select)
            inner = scope.inner(renamed(fields, [], "stacked"))
            for modifier in node["modifiers"]:
                if modifier["type"] == "ORDER_MODIFIER":
                    self._order(modifier, self._star(node["select_list"][0], inner), inner, node)
        return fields

    def _source(self, node: Node, scope: Scope) -> list[Field]:
        name, fields = "", []
        match node["type"]:
            case "JOIN":
                return self._join(node, scope)
            case "BASE_TABLE":
                name = node["table_name"]
                if len(node["qualified_name"]["path"]) > 1:
                    raise QueryError(f"Name the table alone, with no dot in it: {name}.")
                fields = scope.ctes[name.lower()] if name.lower() in scope.ctes else self._table(name)
            case "SUBQUERY":
                fields = self.query(node["subquery"]["node"], scope)
            case "PIVOT":
                fields = self._pivot(node, scope)
            case "EXPRESSION_LIST":
                rows = [[self.expressions.visit(cell, scope) for cell in row] for row in node["values"]]
                fields = [
                    Field(f"col{n}", combined(list(stack))) for n, stack in enumerate(zip_longest(*rows))
                ]
            case "TABLE_FUNCTION":
                self.expressions.visit(node["function"], scope)
                fields = [Field(node["function"]["function_name"], None)]
        return renamed(fields, node.get("column_name_alias", []), node.get("alias") or name)

    def _join(self, node: Node, scope: Scope) -> list[Field]:
        left = self._source(node["left"], scope)
        right = self._source(node["right"], scope.inner(left))
        if node.get("condition"):
            self.expressions.value(node["condition"], scope.inner(left + right))
        shared = {name.lower() for name in node["using_columns"]}
        if node["ref_type"] == "NATURAL":
            shared = {known.name for known in left} & {known.name for known in right}
        for name in shared:
            sides = [known.cells.type for known in left + right if known.name == name and known.cells]
            if len({(side.readings, side.units, side.decimals) for side in sides if side.kind != "text"}) > 1:
                raise QueryError(f"The tables write {quoted(name)} differently. Join them with ON a = b.")
        if node["join_type"] in ("SEMI", "ANTI"):
            return left
        return left + [replace(known, joined=known.joined or known.name in shared) for known in right]

    def _pivot(self, node: Node, outer: Scope) -> list[Field]:
        scope = outer.inner(self._source(node["source"], outer))
        clauses = {"aggregates": node["aggregates"], "pivots": node["pivots"]}
        used = {output_name(part) for part in walk(clauses) if part.get("class") == "COLUMN_REF"}
        kept = [known for known in scope.fields if known.name not in used]
        if not node["unpivot_names"]:
            for aggregate in node["aggregates"]:
                self.expressions.visit(aggregate, scope)
            groups = [name.lower() for name in node["groups"]]
            return [known for name in groups for known in kept if known.name == name] or kept
        if len(node["unpivot_names"]) > 1 or any(part.get("class") == "STAR" for part in walk(clauses)):
            raise QueryError("List the columns to UNPIVOT by name, into one value.")
        [pivot] = node["pivots"]
        stacked = combined([self.expressions.visit(part, scope) for part in expressions(pivot)])
        names = [Field(name.lower(), None) for name in pivot["unpivot_names"]]
        return [*kept, *names, Field(node["unpivot_names"][0].lower(), stacked)]


def _calls_function(node: Node) -> bool:
    return any(part.get("class") in ("FUNCTION", "WINDOW") for part in walk(node))


def _position(key: Node, names: list[str]) -> int | None:
    """Which output a sort key stands for, by its number or its name."""
    if number := literal(key, "INTEGER"):
        return int(number) - 1 if 0 < int(number) <= len(names) else None
    if key["class"] == "COLUMN_REF" and len(key["column_names"]) == 1 and output_name(key) in names:
        return names.index(output_name(key))
    return None
