"""Reads pages and files, and selects the passages and table rows that are relevant to a question."""

from headway.reading.document import Document, select
from headway.reading.folders import load
from headway.reading.loading import parse
from headway.reading.ranking import rank
from headway.reading.unreadable import Unreadable

__all__ = ["Document", "Unreadable", "load", "parse", "rank", "select"]
