"""How much the guard puts up with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Each number is the count at which its rule fires."""

    lookups: int = 2  # one query or URL gets the same answer
    repeats: int = 3  # any other call gets the same result
    retries: int = 3  # one call fails in the same way
    echoes: int = 4  # one result comes back, whatever was asked
    outages: int = 3  # rounds in a row that a tool or host is out; one fewer once the run is stuck
    mistakes: int = 5  # rounds in a row that a tool rejects its arguments
    vain_lookups: int = 3  # rounds of look-ups since anything was new; one more before the first find
    barren: int = 2  # rounds of any sort since anything was new
    exhausted: int = 4  # the same, at which a run that was warned and did not change is exhausted
    empty_handed: int = 3  # the same, warned or not, for a run that has found nothing


# Headway's own rounds are planned sets of tasks, made after a look at all that went before.
PLANNED = Limits()
# Other agents feel their way a step at a time, and healthy ones stumble more. See benchmarks/traces.py.
STEPWISE = Limits(repeats=4, retries=4, echoes=5, barren=7, exhausted=6, empty_handed=6)
