"""Finds the literals in a query that can reach its output. They come from the model, not from a source."""

import re

from headway.reading.data.query.syntax import (
    Node,
    arguments,
    ctes,
    expressions,
    function_name,
    literal,
    output_name,
    walk,
)

# By function, the arguments that reach its result. The others are positions, patterns and precisions.
_OUTPUT_ARGUMENTS = {
    r"count.*|ntile|contains|(starts|ends)_with|!?~~.*|regexp_(full_)?match(es)?|instr|strpos|position": (),
    r"round.*|trunc|substr(ing)?|left|right|[lr]?trim|split(_part)?|str(ing)?_split.*|regexp_extract.*"
    r"|(try_)?strptime|nullif|nth_value|arg_?(min|max).*|(min|max)(_by)?|quantile.*|list_extract": (0,),
    r"(regexp_)?replace|translate|[lr]pad|lag|lead": (0, 2),
    r"date_?(part|trunc)|time_bucket": (1,),
    r"if|date_?(diff|sub)": (1, 2),
}
_FORMATTERS = ("strftime", "format", "printf")
_DIRECTIVE = r"%[-+ ,#0-9.]*[a-zA-Z%]|\{[^{}]*\}"
_PREDICATES = ("COMPARISON", "BETWEEN", "CONJUNCTION")
_PREDICATE_OPERATORS = (
    "COMPARE_IN",
    "COMPARE_NOT_IN",
    "OPERATOR_NOT",
    "OPERATOR_IS_NULL",
    "OPERATOR_IS_NOT_NULL",
)

Wanted = set[str] | None  # the columns that reach the output; None for all


class Literals:
    """Walks back from the query's output. A literal that may or may not reach the output is included."""

    def __init__(self, query: Node) -> None:
        self.typed: list[str] = []
        self.constants: list[Node] = []  # expressions made of literals alone, such as chr(80) || 'eru'
        self._ctes: dict[str, list[Node]] = {}
        for node in walk(query):
            for name, cte in ctes(node) if "cte_map" in node else []:
                self._ctes.setdefault(name, []).append(cte)
        self._followed: set[tuple[str, frozenset[str] | None]] = set()
        self._query(query, None)

    def _add(self, text: str) -> None:
        if re.search(r"\w", text) and text not in self.typed:
            self.typed.append(text)

    def _query(self, node: Node, wanted: Wanted) -> None:
        if node["type"] != "SELECT_NODE":
            sides = node.get("children") or [node["left"], node["right"]]
            for side in sides[:1] if node.get("setop_type") == "EXCEPT" else sides:
                self._query(side, None)
            return
        needed: set[str] = set()
        everything = False
        for item in reversed(node["select_list"]):  # an item may use the alias of one before it
            if item["class"] == "STAR":
                everything |= wanted is None or bool(item["rename_list"])
                needed |= wanted or set()
                self._expression(item, needed)
            elif wanted is None or output_name(item) in wanted | needed or not output_name(item):
                self._expression(item, needed)
        self._source(node["from_table"], None if everything else needed)

    def _source(self, node: Node, wanted: Wanted) -> None:
        if wanted is not None and (node.get("alias") or node.get("table_name", "")).lower() in wanted:
            wanted = None  # a whole row as one value, which shows the names of its columns too
            self._names(node)
        if wanted and node.get("column_name_alias"):
            wanted = None if wanted & {name.lower() for name in node["column_name_alias"]} else wanted
        match node["type"]:
            case "JOIN":
                self._source(node["right"], wanted)
                self._source(node["left"], wanted)
            case "SUBQUERY":
                self._query(node["subquery"]["node"], wanted)
            case "BASE_TABLE":
                self._cte(node["table_name"].lower(), wanted)
            case "PIVOT":
                for part in expressions({"pivots": node["pivots"], "aggregates": node["aggregates"]}):
                    self._expression(part, set())
                self._names(node)
                self._source(node["source"], None)
            case "EXPRESSION_LIST" if wanted is not None and not any(re.match(r"col\d", n) for n in wanted):
                pass
            case _:
                for part in expressions(node):
                    self._expression(part, set() if wanted is None else wanted)

    def _cte(self, name: str, wanted: Wanted) -> None:
        key = (name, None if wanted is None else frozenset(wanted))
        if key not in self._followed:
            self._followed.add(key)
            for cte in self._ctes.get(name, []):
                self._query(cte["query_node"], None if cte["aliases"] else wanted)

    def _names(self, source: Node) -> None:
        """Count as typed the names that the model gave to columns, where names can turn into cells."""
        for root in [source, *(cte for same in self._ctes.values() for cte in same)]:
            for node in walk(root):
                given = [node.get("alias", "")] if "class" in node or "star_expr" in node else []
                given += [entry["value"] for entry in node.get("rename_list", [])]
                for name in given + node.get("column_name_alias", []) + node.get("aliases", []):
                    self._add(name)

    def _expression(self, node: Node, needed: set[str]) -> None:
        if node["class"] in _PREDICATES or node["type"] in _PREDICATE_OPERATORS:
            return
        if node["class"] in ("FUNCTION", "CAST") and _is_constant(node) and self._output_parts(node):
            self.constants.append(node)
        if node["class"] == "CONSTANT":
            self._add("" if node["literal"]["kind"] == "BOOLEAN" else literal(node) or "")
        elif node["class"] == "COLUMN_REF":
            needed.add(node["column_names"][-1].lower())
        elif node["class"] == "SUBQUERY":
            if node["subquery_type"] == "SCALAR":
                self._query(node["subquery"]["node"], None)
                # It may hand on a column of the query around it.
                needed.update(output_name(part) for item in _select_items(node) for part in walk(item))
        else:
            for part in self._output_parts(node):
                self._expression(part, needed)

    def _output_parts(self, node: Node) -> list[Node]:
        """The parts of an expression whose content can show in its result."""
        if node["class"] == "CASE":
            return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
        if node["class"] == "CAST":
            return [node["child"], *(part for part in walk(node["type_expr"]) if literal(part, "STRING"))]
        if node["type"] in ("ARRAY_SLICE", "ARRAY_EXTRACT"):
            return list(node["children"][:1])
        if node["class"] not in ("FUNCTION", "WINDOW"):
            return list(expressions(node))
        name, given = function_name(node), arguments(node)
        if name == "struct_pack":
            for argument in node["arguments"]:
                self._add(argument["name"] or argument["expression"].get("alias", ""))
        if name in _FORMATTERS:
            for text in filter(None, (literal(argument, "STRING") for argument in given)):
                self._add(re.sub(_DIRECTIVE, " ", text).strip())
            return [argument for argument in given if literal(argument, "STRING") is None]
        for pattern, positions in _OUTPUT_ARGUMENTS.items():
            if re.fullmatch(pattern, name):
                return [given[index] for index in positions if index < len(given)]
        return given


def _select_items(node: Node) -> list[Node]:
    return [item for part in walk(node) for item in part.get("select_list", [])]


def _is_constant(node: Node) -> bool:
    classes = {part["class"] for part in walk(node) if "class" in part}
    return "CONSTANT" in classes and not classes & {"COLUMN_REF", "SUBQUERY", "STAR", "WINDOW"}
