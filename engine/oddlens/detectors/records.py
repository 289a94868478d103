"""What describes a detector, and what fitting one gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from oddlens.arrays import Array
    from oddlens.detectors.group import Batch
    from oddlens.jobs import Job

Scope = Literal["class", "set"]
Combine = Callable[["Array", "Array"], "Array"]
"""From members' standardised scores, (members, samples), and their families, to one score per sample."""
Need = Literal["graph", "clusters", "faults"]


@dataclass(frozen=True)
class Parameter:
    name: str
    default: float
    low: float
    high: float
    explanation: str
    whole: bool = False

    def allows(self, value: float) -> bool:
        return self.low <= value <= self.high and (not self.whole or value == int(value))


@dataclass(frozen=True, eq=False)
class Fitted:
    scores: Array
    """float64, one for each row of the group. Finite, and higher is more unusual."""
    score_new: Callable[[Batch, Job], Array]
    """Scores other rows against the fitted ones, whose statistics stay fixed."""


@dataclass(frozen=True)
class Detector:
    key: str
    name: str
    family: str
    scope: Scope
    """Whether it is fitted on each class, or once on the whole set."""
    explanation: str
    suits: str
    citation: str
    parameters: tuple[Parameter, ...]
    cost: float
    """Rough time without the shared work, where the neighbour graph takes 10."""
    needs: tuple[Need, ...]
    fit: Callable[..., Fitted]
    """`fit(group, job, **parameters)`, with the parameters of `parameters_for`."""
    most_rows: int | None = None
    """A larger group is fitted on a sample of this size, and its other rows are scored as new ones."""
    combine: Combine | None = None
    """Ensembles have this, and use it instead of `fit` wherever other detectors run beside them."""


@dataclass(frozen=True)
class Family:
    name: str
    position: int
    """Families are shown in ascending position."""
    needs: tuple[Need, ...] = ()
    scope: Scope = "class"
    detectors: list[Detector] = field(default_factory=list)

    def detector(
        self,
        key: str,
        name: str,
        *,
        explanation: str,
        suits: str,
        citation: str,
        cost: float,
        parameters: tuple[Parameter, ...] = (),
        most_rows: int | None = None,
        needs: tuple[Need, ...] | None = None,
        scope: Scope | None = None,
    ) -> Callable[[Callable[..., Fitted]], Callable[..., Fitted]]:
        """Register the decorated fit function. `needs` and `scope` default to the family's."""

        def register(fit: Callable[..., Fitted]) -> Callable[..., Fitted]:
            described = (key, name, self.name, scope or self.scope, explanation, suits, citation)
            needed = self.needs if needs is None else needs
            self.detectors.append(Detector(*described, parameters, cost, needed, fit, most_rows))
            return fit

        return register
