"""A total cost cap for runs that go at once: each takes its share first, and gives back what is left."""

import threading


class BatchBudget:
    def __init__(self, dollars: float, slots: int, least: float) -> None:
        """`least` is what a run needs in order to be worth starting; 0 where the model costs nothing."""
        self.free = max(dollars, 0.0)
        self.slots = slots
        self.least = least
        self._out = 0
        self._change = threading.Condition()

    def take(self, most: float) -> float | None:
        """Dollars for one run, or None once the purse is spent."""
        if not self.least:
            return most
        least = min(self.least, most)
        with self._change:
            self._change.wait_for(lambda: self.free >= least or not self._out)
            if self.free < least:
                return None
            share = min(most, max(least, self.free / max(self.slots - self._out, 1)))
            self.free -= share
            self._out += 1
            return share

    def give_back(self, unspent: float) -> None:
        if self.least:
            with self._change:
                self.free += unspent
                self._out -= 1
                self._change.notify_all()
