"""Fails a plug-in source whose streams depend on those that it made before, as through a global generator."""

from drifbench.engine.guards.shared_state import SharedState
from drifbench.errors import RuleError
from drifbench.model.entropy import seeded_entropy
from drifbench.model.stream import Stream
from drifbench.plan import fingerprint
from drifbench.plan.entry import Entry, active

MOST_AGAIN = 1 << 20  # steps


class SourceGuard:
    """For one scenario in one process. It watches one whole stream, and makes others only if it must."""

    def __init__(self, entry: Entry, steps: int) -> None:
        self.entry, self.steps = entry, steps
        with active(entry):
            self.state = SharedState(entry.plugin.value, whole_package=True)
        self.checksums = self.state.checksums(also_small=True)
        self.cleared = False
        self.objection: str | None = None

    def hold(self, name: str, done: int) -> None:
        """Raises RuleError if the first `done` steps of the stream `name` would not come out the same."""
        if not (self.cleared or self.objection):
            changed = sorted(place for place, _ in self.state.checksums(also_small=True) - self.checksums)
            if changed and self._digest(name, done) != self._digest(name, done):
                self.objection = (
                    "one seed gives two different streams: state is shared between them, through "
                    f"{' or '.join(changed[:3])}. Draw from rng, and change nothing in the class, the module "
                    "or a default argument"
                )
            if changed:
                self.checksums = self.state.checksums(also_small=True)
            self.cleared = done == self.steps
        if self.objection:
            raise RuleError(self.objection)

    def _digest(self, name: str, steps: int) -> str:
        digest = ""
        with active(self.entry), seeded_entropy(name):
            for chunk in Stream(self.entry.source(), name, self.steps):
                digest = fingerprint.digest(digest, chunk.xs.tobytes(), chunk.ys.tobytes())
                if chunk.first + len(chunk.ys) >= min(steps, MOST_AGAIN):
                    break
        return digest
