"""Analyses with decisions, to export."""

from oddlens import Analysis
from oddlens.review.decisions import Decisions


def decided(data, choices):
    """`choices` has, by sample, a decision's code or a class's name."""
    names = [choice for choice in choices.values() if isinstance(choice, str)]
    classes = list(dict.fromkeys([*data.classes, *names]))
    codes = Decisions.none(len(data)).codes
    for sample, choice in choices.items():
        codes[sample] = classes.index(choice) if isinstance(choice, str) else choice
    return Analysis(data, decisions=Decisions(codes, tuple(classes[len(data.classes) :])))


def names_of(data):
    return [data.class_name(label) for label in data.labels]
