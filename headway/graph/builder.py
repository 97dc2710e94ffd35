"""The graph: plan → act → observe → detect_loop → reflect → finish."""

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from headway.graph import routing
from headway.graph.node_adapter import as_branch, as_first, as_node
from headway.graph.resource_cache import ResourceCache
from headway.graph.schemas import GraphState, Input
from headway.nodes.act import act
from headway.nodes.ask_human import ask_human
from headway.nodes.change_strategy import change_strategy
from headway.nodes.detect_loop import detect_loop
from headway.nodes.fallback import fallback
from headway.nodes.finish import finish
from headway.nodes.observe import observe
from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from headway.nodes.write import write

Graph = CompiledStateGraph[Any, Any, Any, Any]

# Headway's own budget ends a run, and its tool calls mostly wait on the network.
LIMITS: Any = {"recursion_limit": 1_000_000, "max_concurrency": 16}


def build(
    cache: ResourceCache, context_schema: type | None = None
) -> StateGraph[GraphState, Any, Input, GraphState]:
    graph = StateGraph(GraphState, context_schema, input_schema=Input)
    graph.add_node("plan", as_first(plan, cache), input_schema=GraphState)
    for node in (observe, detect_loop, change_strategy, reflect, ask_human, fallback, finish):
        graph.add_node(node.__name__, as_node(node, cache))
    for branch in (act, write):
        graph.add_node(branch.__name__, as_branch(branch, cache))

    decided = ["act", "ask_human", "write", "fallback", "finish"]
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", routing.onward, decided)
    graph.add_edge("act", "observe")
    graph.add_edge("observe", "detect_loop")
    graph.add_conditional_edges(
        "detect_loop",
        routing.onward,
        ["reflect", "act", "change_strategy", "ask_human", "fallback", "finish"],
    )
    graph.add_edge("change_strategy", "reflect")
    graph.add_conditional_edges("reflect", routing.onward, decided)
    graph.add_conditional_edges("ask_human", routing.onward, ["reflect", "act", "ask_human", "fallback"])
    graph.add_edge("write", "finish")
    graph.add_edge("fallback", "finish")
    graph.add_conditional_edges("finish", routing.after_finish, ["reflect", "write", END])
    return graph
