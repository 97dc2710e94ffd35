"""Vetoes a sentence, a table row or a computation for what code can know. A model judges the meaning."""

from headway.answers.check.checker import Checker, Support

__all__ = ["Checker", "Support"]
