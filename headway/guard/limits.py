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
    vain_lookups: int = 4  # rounds of looking things up since anything was new
    barren: int = 2  # rounds of any sort since anything was new
    empty_handed: int = 3  # rounds after which a run that has found nothing is exhausted


# Headway's own rounds are planned sets of tasks, made after a look at all that went before.
PLANNED = Limits()
# Other agents feel their way a step at a time, and healthy ones stumble more. See benchmarks/traces.py.
STEPWISE = Limits(retries=4, barren=7, empty_handed=6)
