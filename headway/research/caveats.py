"""Gathers the caveats that stand for a run."""

from collections import Counter
from collections.abc import Iterator

from headway.caveats import Caveat, distinct
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import Computed, Decided, JournalEvent, ToolCalled
from headway.research.node_context import NodeContext


def run_caveats(ctx: NodeContext) -> list[Caveat]:
    """Return all that stand now: those of the documents, the tool calls, the computations and the prompts."""
    return distinct([*recorded_caveats(ctx), *_never_shown(ctx.journal)])


def recorded_caveats(ctx: NodeContext) -> list[Caveat]:
    """Return the caveats of the run's documents and events. Those of a replaced answer's queries are gone."""
    journal, corpus = ctx.journal, ctx.resources.corpus
    answered = next((each for each in reversed(journal.all(Decided)) if each.answer is not None), None)
    current = {event.key for event in journal.after(answered).all(Computed)}
    events = [event for event in journal.events if not isinstance(event, Computed) or event.key in current]
    events = [event for event in events if not _read_changed_file(event, journal)]
    return distinct([*(corpus.caveats if corpus else []), *(c for event in events for c in event.caveats)])


def _read_changed_file(event: JournalEvent, journal: Journal) -> bool:
    is_result = isinstance(event, ToolCalled | Computed)
    return is_result and not journal.found_by(event).keys() <= journal.evidence.keys()


def _never_shown(journal: Journal) -> Iterator[Caveat]:
    """Count, for each source, the passages that tools returned and that no prompt or excerpt showed whole."""
    evidence = journal.evidence
    returned = dict.fromkeys(id for call in journal.all(ToolCalled) for id in journal.evidence_ids(call))
    missed = [evidence[id] for id in returned if journal.shown.get(id, 0) < len(evidence[id].text)]
    titles = {passage.url: passage.title or passage.url for passage in missed}
    for url, count in Counter(passage.url for passage in missed).items():
        some = "1 passage" if count == 1 else f"{count:,} passages"
        text = f"There was no room to show all that was found in {titles[url]}: {some} left out or cut short."
        yield Caveat(kind="cut", source=url, text=text)
