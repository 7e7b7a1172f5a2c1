"""What stands in for the concept class of recorded data, and of the field's streams."""

from dataclasses import dataclass
from typing import Any, NoReturn

from drifbench.errors import NotApplicable
from drifbench.model.concept import ConceptClass


@dataclass(frozen=True)
class Unknown(ConceptClass):
    """Only the width of a point is known. A learner that asks for more, even for d, is not applicable."""

    features: int
    name = "unknown"

    @property
    def width(self) -> int:
        return self.features

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NotApplicable("it needs a concept class, and this stream has none")

    d = parameters = property(_refuse)
    cells = label = disagreement = window = oriented_window = _refuse
