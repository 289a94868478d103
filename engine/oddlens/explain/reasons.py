"""Why each suspect is one, and how many suspects are worth a look."""

from __future__ import annotations

from enum import IntFlag

import numpy as np

from oddlens.analysis import Analysis
from oddlens.data.dataset import UNLABELLED
from oddlens.explain.cells import Profile
from oddlens.faults.odds import ORDINARY_ODDS, Sign
from oddlens.faults.twins import Kinship
from oddlens.jobs import Job
from oddlens.ranking import cut_off


class Reason(IntFlag):
    COPY = Kinship.COPY.value
    NEAR_COPY = Kinship.NEAR_COPY.value
    CONFLICT = Kinship.CONFLICT.value
    LEAK = Kinship.LEAK.value
    WRONG_LABEL = 16
    UNLIKE = 32
    BLANK = 64
    CELLS = 128


REASON_NAMES = {
    Reason.WRONG_LABEL: "Looks like another class",
    Reason.UNLIKE: "Unlike the others",
    Reason.CELLS: "Unusual cells",
    Reason.BLANK: "Blank",
    Reason.COPY: "Exact copy",
    Reason.NEAR_COPY: "Near copy",
    Reason.CONFLICT: "Copy with another label",
    Reason.LEAK: "In both training and test",
}
MOST_ROWS_INSPECTED = 3000
_SIGN_PHRASES = {
    Sign.NOISY: "noisier than usual",
    Sign.SMOOTH: "smoother than usual",
    Sign.FAINT: "nearly blank",
}


class Reasons:
    """Make it on a worker; asking about a sample is quick."""

    def __init__(self, analysis: Analysis, job: Job | None = None) -> None:
        self._analysis, self._start = analysis, analysis.scored.start
        dataset, scored = analysis.dataset, analysis.scored
        self.profile = None if dataset.is_images else Profile(dataset, job)
        self.kinds = np.zeros(scored.stop - scored.start, np.uint8)
        """The bits of `Reason`, for each scored sample."""
        if analysis.twins is not None:
            self.kinds |= analysis.twins.kinship[scored]
        if (suspicion := analysis.suspicion) is None:
            return
        blank = suspicion.sign == Sign.BLANK
        if analysis.features is not None and analysis.features.mostly_blank is not None:
            blank |= analysis.features.mostly_blank[scored]
        # A wrong label makes a sample unlike its class, and damage makes a label doubtful.
        doubted, odd = suspicion.label_odds > ORDINARY_ODDS, suspicion.sample_odds > ORDINARY_ODDS
        fits = doubted & suspicion.fits_suggested
        wrong = (fits | (doubted & (suspicion.label_odds > suspicion.sample_odds))) & ~blank
        unlike = odd & ~fits & ~blank
        for reason, holds in ((Reason.BLANK, blank), (Reason.WRONG_LABEL, wrong), (Reason.UNLIKE, unlike)):
            self.kinds[holds] |= int(reason)
        if self.profile is not None:
            rows = np.flatnonzero(suspicion.sample_odds > ORDINARY_ODDS)
            rows = rows[np.argsort(-suspicion.sample_odds[rows])[:MOST_ROWS_INSPECTED]]
            self.kinds[rows[self.profile.has_findings(self._start + rows)]] |= int(Reason.CELLS)

    def suggested(self, sample: int) -> int | None:
        """The likeliest class other than the given one."""
        suspicion = self._analysis.suspicion
        label = UNLABELLED if suspicion is None else int(suspicion.suggested[sample - self._start])
        return None if label == UNLABELLED else label

    def twin(self, sample: int) -> int | None:
        twins = self._analysis.twins
        return None if twins is None or twins.twin[sample] < 0 else int(twins.twin[sample])

    def sentence(self, sample: int) -> str:
        """Empty for an ordinary sample."""
        kinds, dataset = Reason(int(self.kinds[sample - self._start])), self._analysis.dataset
        phrases = []
        if Reason.BLANK in kinds:
            phrases.append("blank" if dataset.is_images else "mostly blank")
        if Reason.WRONG_LABEL in kinds and (other := self.suggested(sample)) is not None:
            phrases.append(
                f"labelled {dataset.class_name(dataset.labels[sample])}, looks like {dataset.classes[other]}"
            )
        if (
            self.profile
            and kinds & (Reason.UNLIKE | Reason.CELLS)
            and (cells := self.profile.findings(sample, 2))
        ):
            phrases += [cell.phrase for cell in cells]
            starts_with_name = len(phrases) == len(cells)
        else:
            phrases += [self._unlikeness(sample)] if Reason.UNLIKE in kinds else []
            starts_with_name = False
        if (twin := self.twin(sample)) is not None:
            phrases.append(self._kinship(twin, kinds))
        text = "; ".join(phrases)
        return text if starts_with_name else text[:1].upper() + text[1:]

    def _unlikeness(self, sample: int) -> str:
        dataset, suspicion = self._analysis.dataset, self._analysis.suspicion
        if not dataset.is_images:
            return "an unusual combination of values"
        if suspicion is not None and (sign := Sign(suspicion.sign[sample - self._start])) in _SIGN_PHRASES:
            return _SIGN_PHRASES[sign]
        return "unlike any sample" + (" of its class" if dataset.labels[sample] != UNLABELLED else "")

    def _kinship(self, twin: int, kinds: Reason) -> str:
        dataset = self._analysis.dataset
        if dataset.ids is not None:
            name = str(dataset.ids[twin])
        else:
            name = dataset.table.place(twin) if dataset.table else f"sample {twin}"
        phrase = f"{'near copy' if Reason.NEAR_COPY in kinds else 'copy'} of {name}"
        if Reason.CONFLICT in kinds:
            phrase += f", which is labelled {dataset.class_name(dataset.labels[twin])}"
        return phrase + (", so it is in both the training and the test set" if Reason.LEAK in kinds else "")


def suggested_cut(analysis: Analysis, key: str) -> int:
    """How many of a ranking's top are worth a look."""
    return cut_off(key, analysis.scores[key])
