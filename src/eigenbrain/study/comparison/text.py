"""A comparison in words: its verdict, its cautions, and what was done."""

import shlex
from contextlib import suppress

import numpy as np

from eigenbrain.arrays import Array, is_complete, mean_present
from eigenbrain.cohort.nouns import person_noun
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.columns import encode_column, learn_levels
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.tables.table import name_key
from eigenbrain.maps.reference import find_reference, level_feature
from eigenbrain.models.association import SIGNIFICANCE, goes_with_outcome
from eigenbrain.spelling import spelt
from eigenbrain.study.comparison.run import Compared, Tests, edge_ends
from eigenbrain.study.design.design import Design

_SUSPECTS = ("age", "sex", "gender", "mean_fd")


def p_text(p: float) -> str:
    """A p value to two digits."""
    if np.isnan(p):
        return "-"
    return f"{p:.2g}"


def is_significant(compared: Compared, tests: Tests) -> Array:
    """Which features pass family-wise correction; without permutations, the false discovery rate."""
    corrected = tests.p_fwe if compared.design.plan.permutations else tests.p_fdr
    return np.asarray(corrected <= SIGNIFICANCE)


def threshold_text(compared: Compared) -> str:
    """What ``is_significant`` asks for."""
    if compared.design.plan.permutations:
        return f"family-wise p ≤ {SIGNIFICANCE}"
    return f"a false discovery rate of {SIGNIFICANCE:.0%}"


def things(measured: Input) -> str:
    """What an input's features are called."""
    if edge_ends(measured) is not None:
        return "connections"
    if len(measured.description.features) == 1:
        return "regions"
    return "values"


def _adjusted_for(compared: Compared) -> str:
    adjustment = compared.design.adjustment
    names = dict.fromkeys(filter(None, [*adjustment.covariate_names, adjustment.site]))
    return listing(names, len(names))


def _count_sentence(compared: Compared, name: str) -> str:
    contrast = compared.contrast
    tests = compared.features[name]
    passing = is_significant(compared, tests)
    counts = f"{passing.sum():,}" if passing.any() else "None"
    sentence = (
        f"{counts} of {(~np.isnan(tests.fit.p)).sum():,} {things(compared.design.inputs[name])} "
        f"{contrast.finding} at {threshold_text(compared)}"
    )
    if contrast.directions and passing.any():
        higher, lower = contrast.directions
        signs = tests.fit.t[passing]
        sides = {lower: (signs < 0).sum(), higher: (signs > 0).sum()}
        sentence += ": " + ", and ".join(f"{count:,} {side}" for side, count in sides.items() if count)
    if compared.design.plan.permutations:
        n_discoveries = (tests.p_fdr <= SIGNIFICANCE).sum()
        sentence += f". The count at a false discovery rate of {SIGNIFICANCE:.0%} is {n_discoveries:,}"
    return f"{sentence}."


def _component_sentence(compared: Compared, name: str) -> str:
    found = []
    for component in compared.components[name]:
        if component.p_fwe <= SIGNIFICANCE:
            words = f"{len(component.edges):,} connections"
            if compared.contrast.directions:
                is_lower = compared.features[name].fit.t[component.edges[0]] < 0
                words += f" {compared.contrast.directions[int(is_lower)]}"
            found.append(f"{words} (p = {p_text(component.p_fwe)})")
    if not found:
        return "The network-based statistic finds no connected set that is larger than chance gives."
    return f"The network-based statistic finds these connected sets: {listing(found, 4)}."


def _scaling_sentence(compared: Compared, name: str) -> str | None:
    """A warning for shares of a scan's mean. A reference that the outcome chose would bias the tests."""
    measured = compared.design.inputs[name]
    rows = np.flatnonzero(measured.available)
    reference = find_reference(measured.take(rows), compared.contrast.columns[rows, 0])
    if reference is None and measured.description.scaling != "atlas-mean":
        return None
    sentence = (
        "The values are shares of each scan's own mean, so a fall in some regions makes the spared ones seem "
        "to rise, and the reverse."
    )
    directions = compared.contrast.directions
    if reference and reference.is_spared and directions:
        t = compared.features[name].fit.t.reshape(measured.description.shape)
        is_lower = np.nanmean(t[reference.regions, level_feature(measured.description)]) < 0
        sentence += (
            f" The regions that seem {directions[int(is_lower)]} keep their ratios to one another, so they "
            "are probably the spared ones."
        )
    return spelt(f"{sentence} For a firmer answer, read the scans with a spared region as --reference.")


def _confounders(design: Design) -> list[str]:
    """The usual suspects in the sheet that go with the outcome, and were not adjusted for."""
    sheet = design.cohort.sheet
    taken = {name_key(name) for name in (*design.adjustment.covariate_names, str(design.outcome.column))}
    found = []
    for heading in sheet.table.header:
        if name_key(heading) in taken or name_key(heading) not in _SUSPECTS:
            continue
        with suppress(InputError):  # A column that nobody asked for need not be fit for use.
            values = encode_column(sheet, heading, learn_levels(sheet, heading))
            rows = is_complete(values, axis=1)
            if rows.any() and goes_with_outcome(values[rows], design.targets.take(rows)).any():
                found.append(heading)
    return found


def _adjustment_sentences(compared: Compared) -> list[str]:
    adjusted = _adjusted_for(compared)
    sentences = [f"The tests are adjusted for {adjusted}." if adjusted else "Nothing was adjusted for."]
    design = compared.design
    confounders = [] if compared.units.are_within else _confounders(design)
    if confounders:
        names = shlex.quote(",".join([*design.adjustment.covariate_names, *confounders]))
        sentence = (
            f"These also go with {design.outcome.column}, and may lie behind an effect: "
            f"{listing(confounders)}. To adjust for them, give `--covariates {names}`."
        )
        sentences.append(spelt(sentence))
    return sentences


def verdict(compared: Compared) -> list[str]:
    """The result in plain sentences."""
    lines = []
    inputs = compared.design.inputs
    for name in inputs:
        sentences = [_count_sentence(compared, name)]
        if name in compared.components and compared.design.plan.permutations:
            sentences.append(_component_sentence(compared, name))
        if (compared.features[name].p_fdr <= SIGNIFICANCE).any():
            sentences += filter(None, [_scaling_sentence(compared, name)])
        prefix = f"{name}: " if len(inputs) > 1 else ""
        lines += [prefix + sentence for sentence in sentences]
    return lines + _adjustment_sentences(compared)


def _gap_notes(compared: Compared, name: str) -> list[str]:
    measured = compared.design.inputs[name]
    fit = compared.features[name].fit
    notes = []
    untested = np.flatnonzero(np.isnan(fit.p))
    if untested.size:
        names = measured.feature_names()
        titles = listing([measured.feature_title(names[feature]) for feature in untested], 4)
        notes.append(
            f"These {things(measured)} of {name} do not vary, or too few subjects of each kind have them, "
            f"so they were not tested: {titles}."
        )
    fewest = fit.n_persons[~np.isnan(fit.p)].min(initial=fit.n_persons.max())
    if fewest < fit.n_persons.max():
        notes.append(
            f"Each of the {things(measured)} of {name} was tested on the persons who have it: "
            f"from {fewest} to {fit.n_persons.max()}."
        )
    shares_known = mean_present(measured.known, axis=1, otherwise=1.0)
    if goes_with_outcome(shares_known[:, None], compared.design.targets)[0]:
        notes.append(
            f"The gaps in {name} go with {compared.design.outcome.column}, so those who have values may not "
            "be typical."
        )
    return notes


def _persons_sentence(compared: Compared) -> str | None:
    design = compared.design
    if compared.units.are_within:
        n_persons = compared.units.count_persons(np.arange(len(compared.units)))
        return (
            f"Since {design.outcome.column} varies more within persons than between them, each person was "
            f"compared with themselves; {n_persons} persons had scans that differ in it."
        )
    if design.n_persons < len(design.cohort):
        return f"The {len(design.cohort)} scans were averaged within {design.n_persons} persons."
    return None


def notes_of(compared: Compared) -> list[str]:
    """What reading found, and how repeats and gaps were handled."""
    notes = [*compared.design.cohort.notes, _persons_sentence(compared)]
    for name in compared.features:
        notes += _gap_notes(compared, name)
    return list(filter(None, notes))


def _permutation_sentences(compared: Compared) -> list[str]:
    design = compared.design
    scheme = f"permutations of whole {person_noun(design.cohort.inputs.values())}"
    if compared.units.are_within:
        scheme = "sign flips of whole persons"
    elif design.sites is not None:
        scheme += " within site"
    sentences = [
        f"Family-wise p values came from the largest statistic in each of {design.plan.permutations:,} "
        f"{scheme}, applied to the residuals of the model without the outcome (Freedman and Lane 1983)."
    ]
    if any((tests.fit.is_sparse & ~np.isnan(tests.p)).any() for tests in compared.features.values()):
        sentences.append(
            "Where most values were zero, p was the larger of the model's and the shuffles' own."
        )
    if compared.components:
        alike = " and the same sign" if compared.contrast.directions else ""
        sentences.append(
            f"For the network-based statistic (Zalesky et al. 2010), connections with p < {compared.edge_p:g}"
            f"{alike} were joined, and each component's number of connections was set against the largest "
            "in each of the same shuffles."
        )
    return sentences


def method_sentences(compared: Compared) -> list[str]:
    """The statistics, for a Methods paragraph."""
    contrast = compared.contrast
    fits = [tests.fit for tests in compared.features.values()]
    n_tests = sum(int((~np.isnan(fit.p)).sum()) for fit in fits)
    adjusted = _adjusted_for(compared)
    model = f"a linear model that also held {adjusted}" if adjusted else "a linear model without covariates"
    sentences = [_persons_sentence(compared)]
    kinds = {compared.design.inputs[name].description.matrices for name in compared.components}
    if "weights" in kinds:
        sentences.append("A connection's weight w was taken as log(1 + w).")
    if kinds - {"weights"}:
        sentences.append("Connections that are not weights were tested as correlations, without Fisher's z.")
    sentences.append(f"Each of {n_tests:,} values had {contrast.method}, in {model}.")
    if any(np.ptp(fit.n_persons) for fit in fits):
        sentences.append("Each model was fitted to the persons who had that value; none was imputed.")
    if any(np.nanmax(fit.widenings) > 1.001 for fit in fits):
        sentences.append(
            "Standard errors were widened for unequal numbers of scans, by the variance within persons."
        )
    sentences.append(
        f"Effects are given as {contrast.effect_name}. The false discovery rate was controlled over all "
        "values (Benjamini and Hochberg 1995)."
    )
    if compared.design.plan.permutations:
        sentences += _permutation_sentences(compared)
    if compared.networks:
        sentences.append(
            "The mean connection within each network, and between each two, was tested likewise, as a family "
            "of its own."
        )
    return list(filter(None, sentences))
