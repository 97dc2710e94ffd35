"""The graph: plan → act → observe → detect_loop → reflect → verify → finish."""

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from headway.graph.node_adapter import NodeAdapter
from headway.graph.resource_cache import ResourceCache
from headway.graph.routing import follow_command
from headway.graph.schemas import GraphState, Input, Output, ResearchOutput
from headway.graph.sub_researcher import build_sub_researcher
from headway.graph.tracing import PrivateGraphBuilder
from headway.nodes.act import act
from headway.nodes.ask_human import ask_human
from headway.nodes.change_strategy import change_strategy
from headway.nodes.detect_loop import detect_loop
from headway.nodes.fallback import fallback
from headway.nodes.finish import finish
from headway.nodes.for_each import for_each
from headway.nodes.observe import observe
from headway.nodes.outline import outline
from headway.nodes.plan import plan
from headway.nodes.read_item import read_item
from headway.nodes.reflect import reflect
from headway.nodes.return_findings import return_findings
from headway.nodes.verify import verify
from headway.nodes.verify_cells import verify_cells
from headway.nodes.write import write

Builder = StateGraph[GraphState, Any, Input, Any]
Graph = CompiledStateGraph[Any, Any, Any, Any]

# Headway's own budget ends a run, and its tool calls mostly wait on the network.
LIMITS: Any = {"recursion_limit": 1_000_000, "max_concurrency": 16}

# Where each node of the research loop can lead. "verify" stands for the node that follows the loop.
LOOP_EDGES = {
    "plan": ["act", "research", "reflect", "ask_human", "outline", "fallback", "verify"],
    "act": ["observe"],
    "research": ["observe"],
    "observe": ["detect_loop", "for_each"],
    "for_each": ["read_item", "verify_cells", "detect_loop", "reflect", "fallback", "verify"],
    "read_item": ["for_each"],
    "verify_cells": ["for_each"],
    "detect_loop": [
        "reflect",
        "act",
        "research",
        "change_strategy",
        "ask_human",
        "outline",
        "fallback",
        "verify",
    ],
    "change_strategy": ["reflect"],
    "reflect": ["act", "research", "for_each", "reflect", "ask_human", "outline", "fallback", "verify"],
    "ask_human": ["reflect", "act", "research", "ask_human", "outline", "fallback"],
    "outline": ["act", "research", "reflect", "ask_human", "write", "verify"],
    "write": ["outline"],
    "fallback": ["reflect", "verify"],
}


def build(cache: ResourceCache, context_schema: type | None = None) -> Builder:
    """Build the whole agent: the research loop, and then the check and delivery of its answer."""
    graph: Builder = PrivateGraphBuilder(
        cache, GraphState, context_schema, input_schema=Input, output_schema=Output
    )
    adapter = NodeAdapter(cache, lists_runs=True)
    _add_research_loop(graph, adapter, then="verify")
    graph.add_node("verify", adapter.node(verify))
    graph.add_conditional_edges("verify", follow_command, ["reflect", "outline", "finish"])
    graph.add_node("finish", adapter.node(finish))
    graph.add_conditional_edges("finish", follow_command, ["reflect", "verify", END])
    return graph


def build_research_loop(cache: ResourceCache) -> Builder:
    """Build the research loop alone. It returns evidence and a draft, and lists no run and saves no file."""
    graph: Builder = PrivateGraphBuilder(cache, GraphState, input_schema=Input, output_schema=ResearchOutput)
    adapter = NodeAdapter(cache, lists_runs=False)
    _add_research_loop(graph, adapter, then="return_findings")
    graph.add_node("return_findings", adapter.node(return_findings))
    graph.add_conditional_edges("return_findings", follow_command, ["reflect", END])
    return graph


def _add_research_loop(graph: Builder, adapter: NodeAdapter, then: str) -> None:
    """Add the loop's nodes directly. Nesting them would change the namespace of stored checkpoints."""
    graph.add_node("plan", adapter.entry(plan), input_schema=GraphState)
    for node in (observe, for_each, detect_loop, change_strategy, reflect, ask_human, outline, fallback):
        graph.add_node(node.__name__, adapter.node(node))
    graph.add_node("act", adapter.branch(act))
    graph.add_node("research", build_sub_researcher(adapter))
    graph.add_node("read_item", adapter.branch(read_item))
    graph.add_node("verify_cells", adapter.branch(verify_cells))
    graph.add_node("write", adapter.branch(write))

    graph.add_edge(START, "plan")
    for source, targets in LOOP_EDGES.items():
        names: dict[Any, str] = {target: then if target == "verify" else target for target in targets}
        if len(targets) == 1:
            graph.add_edge(source, names[targets[0]])
        else:
            graph.add_conditional_edges(source, follow_command, names)
