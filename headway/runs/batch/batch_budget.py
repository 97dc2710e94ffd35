"""A batch's total cost cap. Each run reserves a share before it starts, and releases what is unspent."""

import threading


class BatchBudget:
    def __init__(self, dollars: float, slots: int, minimum: float) -> None:
        """`minimum` is the smallest share with which a run starts. It is 0 if the model is free."""
        self.free = max(dollars, 0.0)
        self.slots = slots
        self.minimum = minimum
        self._running = 0
        self._changed = threading.Condition()

    def reserve(self, maximum: float) -> float | None:
        """Reserve dollars for one run, waiting for others to release theirs. None if too few remain."""
        if not self.minimum:
            return maximum
        minimum = min(self.minimum, maximum)
        with self._changed:
            self._changed.wait_for(lambda: self.free >= minimum or not self._running)
            if self.free < minimum:
                return None
            share = min(maximum, max(minimum, self.free / max(self.slots - self._running, 1)))
            self.free -= share
            self._running += 1
            return share

    def release(self, unspent: float) -> None:
        if self.minimum:
            with self._changed:
                self.free += unspent
                self._running -= 1
                self._changed.notify_all()
