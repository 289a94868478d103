"""Guessing what each column is for, from its name and a sample of its cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from oddlens.data.table import Role
from oddlens.data.tables.profile import Profile

OUTLIER_MARKS = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "o", "outlier", "anomaly", "anomalous"}
NORMAL_MARKS = {"", "0", "0.0", "0,0", "false", "f", "no", "n", "inlier", "normal", "nominal"}
ROW_INDEX = "a saved row index"

_LABEL_NAMES = (
    "label labels class classes klasse classe clase",
    "species diagnosis variety cultivar",
    "target y outcome survived churn category",
)
"""From the surest to the least sure."""
_LABEL_EXTRAS = {"id", "name", "true", "given", "class", "target", "code"}
_TRUTH_WORDS = {"outlier", "outliers", "anomaly", "anomalous", "isoutlier", "isanomaly"}
_ID_WORDS = {"id", "uuid", "guid", "identifier", "barcode", "serial", "accession", "sku", "mrn"}
_NUMBERING_WORDS = {"no", "nr", "number", "num", "#", "key", "index", "idx", "code", "ref", "name"}
_ROW_WORDS = {"sample", "row", "record", "case", "specimen", "obs", "observation", "order", "invoice", "item"}
_SUBJECT_WORDS = {
    "subject",
    "subj",
    "patient",
    "participant",
    "donor",
    "mouse",
    "rat",
    "individual",
    "person",
}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "plz", "type", "category", "site", "batch", "region"}
_NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks", "description", "bemerkung"}
_INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?|level_0")
"""As pandas names it."""
_FEW_LEVELS = 20


@dataclass(frozen=True)
class Guess:
    role: Role
    why: str


def guess_roles(profiles: Sequence[Profile]) -> list[Guess]:
    guesses = [plain_guess(profile, first=at == 0) for at, profile in enumerate(profiles)]
    for role in (Role.truth, Role.group):
        for at in [at for at, guess in enumerate(guesses) if guess.role == role][1:]:
            guesses[at] = Guess(Role.ignored, f"a second {role.display_name.lower()}")
    if (label := _named_label(profiles)) is not None:
        guesses[label] = Guess(Role.label, "by its name")
    elif (label := _plain_label(profiles, guesses)) is not None:
        guesses[label] = Guess(Role.label, "a few classes beside the measurements")
    return guesses


def plain_guess(profile: Profile, first: bool = False) -> Guess:
    """The role of a column that is not the label."""
    words, levels = set(profile.words), len(profile.counts)
    if not levels:
        return Guess(Role.ignored, "empty")
    if profile.is_integers and (
        _INDEX_NAME.fullmatch(profile.name) or (first and profile.has_header and not words)
    ):
        return Guess(Role.identifier, ROW_INDEX)
    if words & _TRUTH_WORDS and levels <= 4:
        if {cell.casefold() for cell in profile.counts} <= OUTLIER_MARKS | NORMAL_MARKS:
            return Guess(Role.truth, "by its name")
        return Guess(Role.ignored, "seems to mark outliers, but not by 1 and 0")
    if profile.kind == Role.date:
        return Guess(Role.date, "dates")
    if profile.kind == Role.number and profile.is_named_as_date and not words & _ID_WORDS:
        return Guess(Role.number, "dates written as numbers")
    if guess := _naming(profile, first):
        return guess
    if profile.kind == Role.number and not profile.is_padded:
        if not (profile.is_integers and words and profile.words[-1] in _CODE_WORDS):
            return Guess(Role.number, f"numbers in {profile.unit}" if profile.unit else "numbers")
    elif words & _NOTE_WORDS or sum(len(cell.split()) for cell in profile.counts) > 5 * levels > 50:
        return Guess(Role.ignored, "free text")
    if profile.variety == 1 and levels > max(2, 0.9 * len(profile.cells)):
        return Guess(Role.identifier, "all different")
    if profile.variety > 0.5 and levels > _FEW_LEVELS:
        return Guess(Role.ignored, "too many different values")
    return Guess(Role.category, "codes" if profile.kind == Role.number else "a few different texts")


def _naming(profile: Profile, first: bool) -> Guess | None:
    """The role of a column that tells rows or subjects apart."""
    words, last = set(profile.words), "".join(profile.words[-1:])
    naming = _ID_WORDS | _NUMBERING_WORDS
    is_id = last in _ID_WORDS or "".join(profile.words[:1]) == "id"
    is_id = is_id or (last.endswith("id") and last[:-2] in _ROW_WORDS | _SUBJECT_WORDS | {"user", "customer"})
    if profile.kind == Role.number and not profile.is_integers and not is_id:
        return None
    stems = {word.removesuffix("id") for word in words - naming}
    repeats = profile.variety < 1 and len(profile.counts) > 1
    if stems and stems <= _SUBJECT_WORDS and (len(profile.counts) > 2 or is_id):
        return Guess(Role.group, "subjects that repeat") if repeats else Guess(Role.identifier, "by its name")
    if is_id and stems and not stems <= _ROW_WORDS and profile.variety <= 0.5:
        few = len(profile.counts) <= _FEW_LEVELS
        return Guess(Role.ignored, "refers to something else" if few else "an identifier that repeats")
    if is_id:
        return (
            Guess(Role.group, "an identifier that repeats")
            if repeats and profile.variety <= 0.5
            else Guess(Role.identifier, "by its name")
        )
    if profile.variety > 0.9 and words and words <= naming | _ROW_WORDS:
        return Guess(Role.identifier, "by its name")
    if profile.variety == 1 and profile.is_integers and len(profile.values) > 4:
        if profile.counts_rows and (first or not profile.is_whole_column or len(profile.values) > 19):
            return Guess(Role.identifier, "counts the rows")
        lengths = set(map(len, profile.values))
        numbered = last in {"no", "nr", "number", "#", "key", "ref"} and len(lengths) == 1
        if numbered or (first and len(lengths) == 1 and min(lengths) > 7):
            return Guess(Role.identifier, "all different")
    return None


def _named_label(profiles: Sequence[Profile]) -> int | None:
    has_x = any(profile.words == ["x"] for profile in profiles)
    for names in _LABEL_NAMES:
        known = set(names.split()) - ({"y"} if has_x else set())
        candidates = [
            at
            for at, profile in enumerate(profiles)
            if not known.isdisjoint(profile.words)
            and set(profile.words) <= known | _LABEL_EXTRAS
            and _could_be_classes(profile, sure=names == _LABEL_NAMES[0])
        ]
        if candidates:
            return min(candidates, key=lambda at: len(profiles[at].words))
    return None


def _could_be_classes(profile: Profile, sure: bool) -> bool:
    levels = len(profile.counts)
    if profile.kind == Role.number and not (sure and profile.is_integers):
        return levels <= _FEW_LEVELS and (profile.variety <= 0.5 or (profile.is_integers and levels <= 3))
    return levels > 0 and (profile.variety < 0.9 or levels <= _FEW_LEVELS or not profile.is_whole_column)


def _plain_label(profiles: Sequence[Profile], guesses: Sequence[Guess]) -> int | None:
    """The one column of classes after, or in a file without a header before, nothing but measurements."""
    features = [at for at, guess in enumerate(guesses) if guess.role.is_feature]
    if len(features) < 3:
        return None
    named = profiles[0].has_header
    for at in features[-1:] if named else (features[-1], features[0]):
        profile, others = profiles[at], [other for other in features if other != at]
        if len(profile.counts) < 2 or profile.variety > 0.34:
            continue
        if any(guesses[other].role == Role.category for other in others):
            continue
        if guesses[at].role == Role.category and profile.kind == Role.category:
            return None if set(profile.words) & {"sex", "gender"} else at
        few = profile.is_integers and len(profile.counts) <= 10
        if not named and few and not any(profiles[other].is_integers for other in others):
            return at
    return None
