"""What a run needs of the Ray that it plays on, which is a private one or a cluster."""

from typing import TYPE_CHECKING, Any, Protocol

from drifbench.errors import RunError

if TYPE_CHECKING:
    from drifbench.engine.schedule import Schedule


class RayLost(RunError):
    """The head of the Ray that a run plays on is gone."""


class RayHost(Protocol):
    shares_files: bool  # whether every worker is on this machine

    def connect(self) -> None:
        """Waits until Ray can be used."""

    def require_head(self) -> None:
        """Raises RayLost if the head is gone, without which making or killing an actor would never return."""

    def actor_options(self) -> dict[str, Any]: ...

    def variables(self, named: set[str]) -> dict[str, str]:
        """The environment variables that trials get from the driver. Their plug-ins spell out `named`."""

    def capacity(self, workers: int | None, schedule: "Schedule") -> int:
        """How many actors to have now, up to `workers`. Now and then it requires the head."""

    def release(self) -> None:
        """Gives back whatever was asked for on behalf of the run that has ended."""

    def close(self, actors: list[Any]) -> None:
        """Ends these, and whatever else it has started."""
