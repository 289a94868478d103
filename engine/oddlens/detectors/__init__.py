"""The registry of detectors. A new detector is one decorated function in a module of `families`."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType

from oddlens.detectors import families
from oddlens.detectors.records import Detector, Fitted, Parameter
from oddlens.errors import InputError

__all__ = [
    "DEFAULT_RANKING",
    "OWN_MEMBERS",
    "PRESETS",
    "Detector",
    "Fitted",
    "Parameter",
    "Preset",
    "check_parameters",
    "parameters_for",
    "ranking_name",
    "registry",
    "resolve",
]

DEFAULT_RANKING = "overall"
OWN_MEMBERS = "paper"
"""The preset that an ensemble joins when no other detector runs beside it."""


@dataclass(frozen=True)
class Preset:
    name: str
    explanation: str
    chosen: tuple[str, ...] | None = None
    """None stands for every detector."""

    @property
    def keys(self) -> tuple[str, ...]:
        return self.chosen or tuple(registry())


PRESETS = {
    "recommended": Preset("Recommended", "Finds the most faults in most data.", ("overall", "wrong-label")),
    "paper": Preset(
        "The paper's nine",
        "The nine detectors that Goldstein and Uchida (2016) compared.",
        ("knn", "lof", "cof", "inflo", "loop", "hbos", "ucblof", "ldcof", "cmgos"),
    ),
    "broad": Preset(
        "One of each kind",
        "Quick detectors that work in different ways, for comparing.",
        ("overall", "knn", "lof", "hbos", "ucblof", "iforest", "ocsvm", "gmm", "pca", "average"),
    ),
    "all": Preset("All", "Every detector and variant."),
}


@cache
def registry() -> Mapping[str, Detector]:
    """Every detector by its key, in display order."""
    modules = pkgutil.iter_modules(families.__path__, f"{families.__name__}.")
    found = [importlib.import_module(module.name).FAMILY for module in modules]
    found.sort(key=lambda family: family.position)
    return MappingProxyType({detector.key: detector for family in found for detector in family.detectors})


def resolve(keys: Iterable[str]) -> tuple[Detector, ...]:
    """The detectors that keys of detectors and presets name, each once, in the order given."""
    expanded = [key for given in keys for key in (PRESETS[given].keys if given in PRESETS else [given])]
    for key in expanded:
        if key not in registry():
            raise _unknown("detector", key, [*registry(), *PRESETS])
    return tuple(registry()[key] for key in dict.fromkeys(expanded))


def ranking_name(key: str) -> str:
    return registry()[key].name if key in registry() else key


def parameters_for(detector: Detector, given: Mapping[str, float]) -> dict[str, float]:
    """The arguments of `detector.fit`: its defaults, overridden by entries such as "loop.extent".

    An ensemble's are those of the members that it fits when it is selected alone, under their full names.
    """
    if detector.combine:
        return {
            f"{member.key}.{name}": value
            for member in resolve([OWN_MEMBERS])
            for name, value in parameters_for(member, given).items()
        }
    return {p.name: given.get(f"{detector.key}.{p.name}", p.default) for p in detector.parameters}


def check_parameters(given: Mapping[str, float]) -> None:
    if not given:
        return
    known = {f"{key}.{p.name}": p for key, detector in registry().items() for p in detector.parameters}
    for name, value in given.items():
        if name not in known:
            raise _unknown("parameter", name, list(known))
        parameter = known[name]
        if not parameter.allows(value):
            kind = "a whole number" if parameter.whole else "a number"
            limits = f"from {parameter.low:g} to {parameter.high:g}"
            raise InputError(f"{name} must be {kind} {limits}, not {value}.")


def _unknown(kind: str, name: str, known: list[str]) -> InputError:
    close = difflib.get_close_matches(name, known)
    advice = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {', '.join(known)}."
    return InputError(f"There is no {kind} called {name!r}. {advice}")
