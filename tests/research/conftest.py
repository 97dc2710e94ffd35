from tests.nodes.harness import start, world

__all__ = ["start", "world"]
