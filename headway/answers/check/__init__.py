"""Decides by code whether a sentence, a table row or a computation is backed by evidence."""

from headway.answers.check.checker import Checker, Support

__all__ = ["Checker", "Support"]
