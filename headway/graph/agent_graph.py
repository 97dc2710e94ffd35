"""The compiled graph that `Agent.graph` gives to users."""

from typing import Any

from langgraph.graph.state import CompiledStateGraph

from headway.graph.drawing import svg
from headway.graph.resource_cache import RunSettings
from headway.graph.tracing import PrivateGraph


class AgentGraph(PrivateGraph):
    @classmethod
    def of(cls, graph: CompiledStateGraph[Any, Any, Any, Any]) -> "AgentGraph":
        return cls(**{name: value for name, value in vars(graph).items() if name != "__orig_class__"})

    # `invoke` and `ainvoke` call these two.
    def stream(self, *args: Any, context: Any = None, **options: Any) -> Any:
        return super().stream(*args, context=context and RunSettings(context), **options)

    def astream(self, *args: Any, context: Any = None, **options: Any) -> Any:
        return super().astream(*args, context=context and RunSettings(context), **options)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        """Draw the graph here, since LangGraph's own display sends it to mermaid.ink."""
        return {"text/plain": f"<graph {self.name}>", "image/svg+xml": svg(self.get_graph())}
