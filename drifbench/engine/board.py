"""The heartbeat, by the names that the player still uses."""

from drifbench.engine.heartbeat import Heartbeat


class Board(Heartbeat):
    @property
    def rang(self) -> bool:
        return self.timed_out
