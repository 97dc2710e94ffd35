"""Parses SQL into DuckDB's JSON syntax tree, refuses what is not a plain SELECT, and walks the tree."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from headway.errors import HeadwayError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Node = dict[str, Any]
LONGEST_QUERY = 20_000
SELECT_TYPES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")
GENERATORS = ("range", "generate_series", "unnest")
# These functions reveal the machine's settings or the query's own text, or run text as SQL.
REFUSED = ("current_setting", "getenv", "current_query", "alias", "json_serialize_plan", "write_log")


class QueryError(HeadwayError):
    """A query or chart cannot be made as asked. The message tells the model how to repair it."""


class Parser:
    def __init__(self, database: "DuckDBPyConnection") -> None:
        self._database = database

    def parse(self, sql: str) -> Node:
        """The tree of exactly one SELECT that reads nothing but tables."""
        if len(sql) > LONGEST_QUERY:
            raise QueryError(f"The query is longer than {LONGEST_QUERY:,} characters. Shorten it.")
        if re.search(r"[\0\ud800-\udfff]", sql):
            raise QueryError("The query holds a character that is not valid text. Remove it.")
        parsed = json.loads(self._call("json_serialize_sql", sql))
        if parsed["error"] and parsed["error_type"] == "parser":
            raise QueryError(f"Syntax error: {parsed['error_message']}. Put column names in double quotes.")
        if parsed["error"] or len(parsed["statements"]) != 1:
            hint = " PIVOT needs its values listed: ON column IN (...)." if "pivot" in sql.lower() else ""
            raise QueryError(f"Write exactly one SELECT statement.{hint}")
        query: Node = parsed["statements"][0]["node"]
        for node in walk(query):
            _check(node)
        return query

    def expression(self, sql: str, **holes: Node) -> Node:
        """The tree of an expression, with trees in place of the columns named in `holes`."""
        tree: Node = self.parse(f"SELECT {sql}")["select_list"][0]
        for node in list(walk(tree)):
            if node.get("class") == "COLUMN_REF" and node["column_names"][0] in holes:
                replace_node(node, holes[node["column_names"][0]])
        return tree

    def text(self, node: Node) -> str:
        """The SQL of a query or an expression."""
        if "class" in node:
            select = self.parse("SELECT 1") | {"select_list": [node | {"alias": ""}]}
            return self.text(select).removeprefix("SELECT ").replace("count_star()", "count(*)")
        return self._call(
            "json_deserialize_sql", json.dumps({"error": False, "statements": [{"node": node}]})
        )

    def _call(self, function: str, argument: str) -> str:
        return str(self._database.execute(f"SELECT {function}(?::VARCHAR)", [argument]).fetchall()[0][0])


def _check(node: Node) -> None:
    if node.get("type") == "SHOW_REF" or ("cte_map" in node and node.get("type") not in SELECT_TYPES):
        raise QueryError("Write exactly one SELECT statement, with only SELECT inside it.")
    if node.get("type") == "TABLE_FUNCTION" and (name := function_name(node["function"])) not in GENERATORS:
        raise QueryError(f"{name}() is not available. Read only the named tables.")
    if function_name(node) in REFUSED:
        raise QueryError(f"{function_name(node)}() is not available.")
    if node.get("class") == "STAR" and node.get("expr"):
        raise QueryError("Column patterns are not available. Name the columns.")
    if node.get("class") == "POSITIONAL_REFERENCE":
        raise QueryError("Refer to columns by name, not as #1.")


def parts(node: Node) -> Iterator[Node]:
    """The nodes directly below this one."""
    pending = list(node.values())[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list):
            pending.extend(reversed(value))


def walk(node: Node) -> Iterator[Node]:
    yield node
    for part in parts(node):
        yield from walk(part)


def expressions(node: Node) -> Iterator[Node]:
    """The nearest expressions below this node."""
    for part in parts(node):
        if "class" in part:
            yield part
        else:
            yield from expressions(part)


def replace_node(node: Node, other: Node) -> None:
    """Replace an expression in place, and keep its alias."""
    replacement = other | {"alias": node.get("alias", "")}
    node.clear()
    node.update(replacement)


def function_name(node: Node) -> str:
    return str(node.get("function_name", "")).lower()


def arguments(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node.get("arguments", [])]


def literal(node: Node, *kinds: str) -> str | None:
    """The text of a constant other than NULL, if it is of one of these kinds or none is named."""
    if node.get("class") != "CONSTANT" or node["literal"]["kind"] == "NULL_LITERAL":
        return None
    return str(node["literal"].get("text", "")) if not kinds or node["literal"]["kind"] in kinds else None


def output_name(item: Node) -> str:
    """What an item of a select list is called, in lower case; "" for an expression with no alias."""
    return str(item.get("alias") or item.get("column_names", [""])[-1]).lower()


def ctes(query: Node) -> list[tuple[str, Node]]:
    return [(entry["key"].lower(), entry["value"]) for entry in query["cte_map"]["map"]]
