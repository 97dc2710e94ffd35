"""Draws the graph as SVG, with no network.

Nodes stand in a column. An edge to the next node goes straight down. Any other joins its target's lane,
which is on the right for edges that skip ahead and on the left for those that go back.
"""

from collections.abc import Iterator
from html import escape

from langchain_core.runnables.graph import Edge, Graph
from langgraph.graph import END, START

# In the column's order: a caption, and a colour that shows on both white and black.
NODES = {
    "plan": ("goal to brief and tasks", "#3b82f6"),
    "act": ("tool calls, in parallel", "#0d9488"),
    "research": ("sub-researchers: this loop again", "#0d9488"),
    "observe": ("outcomes to numbered evidence", "#0d9488"),
    "for_each": ("a table's next wave of items", "#0d9488"),
    "read_item": ("an item's fields, in parallel", "#0d9488"),
    "verify_cells": ("checks a group of cells", "#16a34a"),
    "detect_loop": ("progress, stuck or exhausted?", "#d97706"),
    "change_strategy": ("withdraws what does not work", "#d97706"),
    "reflect": ("more tasks, or the answer", "#3b82f6"),
    "ask_human": ("pauses for a person", "#db2777"),
    "outline": ("gets each section's evidence", "#8b5cf6"),
    "write": ("a report, or a part of it", "#8b5cf6"),
    "fallback": ("writes up what there is", "#ea580c"),
    "verify": ("checks each claim", "#16a34a"),
    "finish": ("saves the answer and files", "#16a34a"),
}
CALL_THE_MODEL = {"plan", "research", "read_item", "verify_cells", "reflect", "write", "fallback", "verify"}
GREY = "#7d8590"
WIDTH, HEIGHT, ROW, LANE, PORT, BEND = 230, 44, 64, 24, 7, 8


def svg(graph: Graph) -> str:
    known = [START, *NODES]
    names = [*(n for n in known if n in graph.nodes), *(n for n in graph.nodes if n not in known)]
    rows = {name: row for row, name in enumerate(sorted(names, key=END.__eq__))}
    edges = sorted(graph.edges, key=lambda edge: (rows[edge.target], rows[edge.source]))
    ahead = [edge for edge in edges if rows[edge.target] > rows[edge.source] + 1]
    back = [edge for edge in reversed(edges) if rows[edge.target] <= rows[edge.source]]
    shapes = [_down(edge, rows) for edge in edges if rows[edge.target] == rows[edge.source] + 1]
    shapes += [*_lanes(ahead, rows, 1), *_lanes(back, rows, -1), *(_node(*item) for item in rows.items())]
    half = WIDTH // 2 + LANE * (1 + max(len({edge.target for edge in side}) for side in (ahead, back)))
    height = ROW * len(rows) + 8
    legend = "Shaded: calls the model. Dashed: taken on a condition."
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * half}" height="{height}" '
            f'viewBox="{-half} -20 {2 * half} {height}" font-family="system-ui, sans-serif" '
            'text-anchor="middle" role="img" aria-label="Headway\'s graph">',
            *shapes,
            f'<text y="{height - 30}" font-size="12" fill="{GREY}">{legend}</text>',
            "</svg>\n",
        ]
    )


def _colour(name: str) -> str:
    return NODES.get(name, ("", GREY))[1]


def _half_height(name: str) -> int:
    return 13 if name in (START, END) else HEIGHT // 2


def _node(name: str, row: int) -> str:
    caption, colour = NODES.get(name, ("", GREY))
    half, width = _half_height(name), 80 if name in (START, END) else WIDTH
    shade = 0.16 if name in CALL_THE_MODEL else 0
    return (
        f'<g transform="translate(0 {row * ROW})" fill="{colour}">'
        f'<rect x="{-width // 2}" y="{-half}" width="{width}" height="{2 * half}" stroke="{colour}" '
        f'rx="{9 if caption else half}" stroke-width="1.5" fill-opacity="{shade}"/>'
        f'<text y="{-3 if caption else 4}" font-size="14" font-weight="600">{escape(name.strip("_"))}</text>'
        f'<text y="14" font-size="12" fill="{GREY}">{caption}</text></g>'
    )


def _down(edge: Edge, rows: dict[str, int]) -> str:
    top = rows[edge.source] * ROW + _half_height(edge.source)
    tip = rows[edge.target] * ROW - _half_height(edge.target)
    return _arrow(edge, f"M0 {tip - 7}V{top}", f"M0 {tip}l-4 -8h8z")


def _lanes(edges: list[Edge], rows: dict[str, int], side: int) -> Iterator[str]:
    """`side` is 1 for the right, where edges run down, and -1 for the left, where they run up."""
    lanes = list(dict.fromkeys(edge.target for edge in edges))
    wall, bend = side * WIDTH // 2, side * BEND
    for edge in edges:
        lane = wall + side * LANE * (lanes.index(edge.target) + 1)
        port = [other for other in edges if other.source == edge.source].index(edge)
        leaves = rows[edge.source] * ROW + side * (2 * PORT - port * PORT)
        arrives = rows[edge.target] * ROW - side * 2 * PORT
        turn = BEND if leaves < arrives else -BEND
        # Drawn from the tip, so that the dashes of edges that share a lane coincide.
        line = (
            f"M{wall + side * 7} {arrives}H{lane - bend}q{bend} 0 {bend} {-turn}"
            f"V{leaves + turn}q0 {-turn} {-bend} {-turn}H{wall}"
        )
        yield _arrow(edge, line, f"M{wall} {arrives}l{side * 8} -4v8z")


def _arrow(edge: Edge, line: str, head: str) -> str:
    colour, dashes = _colour(edge.target), ' stroke-dasharray="5 3"' if edge.conditional else ""
    return (
        f"<g><title>{escape(edge.source)} → {escape(edge.target)}</title>"
        f'<path d="{line}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'
        f'<path d="{head}" fill="{colour}"/></g>'
    )
