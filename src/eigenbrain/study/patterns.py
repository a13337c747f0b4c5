"""What drives a model: activation patterns (Haufe et al. 2014), and a profile of the training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.data.description import Description
from eigenbrain.models.estimators.baselines import plain_vectors
from eigenbrain.models.layout import Layout
from eigenbrain.storage.records import record
from eigenbrain.study.crossval import one_against_rest

#: A feature's stability is the share of folds that put it among this many strongest of its direction.
TOP = 10
_LARGEST_Z = 10


def feature_names(schema: Description, layout: Layout) -> list[tuple[str, str]]:
    """For each plain feature: a region and a feature, the two regions of a connection, or a count."""
    if schema.kind == "graphs":
        return [
            (name, "count")
            for name in ("nodes", "edges", *(f"nodes labelled {n}" for n in layout.node_labels))
        ]
    regions = (
        schema.regions
        if schema.named and not schema.regions[0].isdecimal()
        else [f"region {r}" for r in schema.regions]
    )
    if schema.kind == "regional":
        return [(region, feature) for region in regions for feature in schema.features]
    return [(regions[i], regions[j]) for i, j in zip(*np.triu_indices(len(regions), 1))]


def _standardise(vectors: Array) -> tuple[Array, Array, Array]:
    mean = mean_present(vectors)
    centred = np.nan_to_num(vectors - mean, copy=False)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    spread *= spread > 1e-10 * np.abs(mean)
    centred *= divide(1.0, spread)
    return mean, spread, centred


def _correlations(standard: Array, rows: Sequence[Array], held_out: Sequence[Array]) -> Array:
    """Folds x classes x features: how each feature moves with each class's held-out score."""
    signals = np.zeros((len(rows), held_out[0].shape[1], len(standard)))
    for signal, own, evidence in zip(signals, rows, held_out):
        known = ~np.isnan(evidence).any(1)
        signal[:, own[known]] = _standardise(one_against_rest(evidence[known]))[2].T / known.sum()
    return np.reshape(signals.reshape(-1, len(standard)) @ standard, (*signals.shape[:2], -1))


@dataclass(frozen=True)
class Explanation:
    """Classes x features: each feature's change for one SD of the class's score, and its stability."""

    names: list[tuple[str, str]]
    pattern: Array
    stability: Array
    #: Features are ranked within their group: one regional feature, or all connections.
    groups: dict[str, Array]

    def strongest(self, label: int, group: str, direction: int) -> list[int]:
        """The features that fall (-1) or rise (1) most as a class's score rises."""
        members = self.groups[group]
        strengths = direction * self.pattern[label, members]
        return [int(members[index]) for index in np.argsort(-strengths)[:TOP] if strengths[index] > 0]


def explain(
    data: Any, schema: Description, layout: Layout, rows: Sequence[Array], held_out: Sequence[Array]
) -> Explanation:
    """From each fold's training ``rows`` and its held-out evidence on them."""
    names, step = feature_names(schema, layout), max(1, len(rows) // 50)
    _, spread, standard = _standardise(plain_vectors(data, layout))
    patterns = spread * _correlations(standard, rows[::step], held_out[::step])
    titles = schema.features or ("connectivity" if schema.kind == "connectomes" else "counts",)
    groups = {title: np.arange(index, len(names), len(titles)) for index, title in enumerate(titles)}
    groups = dict(sorted(groups.items(), key=lambda pair: pair[0] != "mean"))  # The first is drawn.
    pattern = patterns.mean(0)
    stability = np.zeros_like(pattern)
    for members in groups.values():
        for direction in (-1, 1):
            strengths = direction * patterns[..., members]
            cut = np.sort(strengths, axis=2)[..., -min(TOP, len(members)), None]
            chosen = ((strengths >= cut) & (strengths > 0)).mean(0)
            stability[:, members] += chosen * (direction * pattern[:, members] > 0)
    return Explanation(names, pattern, stability, groups)


@record("profile")
class Profile:
    """The training set in summary: no subject's own values are kept."""

    mean: Array
    spread: Array
    pattern: Array
    #: The root mean square z-score past which a subject is unlike the training set.
    farthest: float
    least_coverage: float

    def departures(self, data: Any, layout: Layout) -> Array:
        """Subjects x features z-scores, with NaN where a value is missing or never varied."""
        return divide(plain_vectors(data, layout) - self.mean, self.spread, np.nan)


def distances(departures: Array) -> Array:
    return np.sqrt(mean_present(departures.clip(-_LARGEST_Z, _LARGEST_Z) ** 2, axis=1))


def make_profile(data: Any, layout: Layout, held_out: Array, coverage: Array) -> Profile:
    """Summarise the training subjects, from their held-out evidence."""
    mean, spread, standard = _standardise(plain_vectors(data, layout))
    count = len(standard)
    # Each z-score as it would be had the subject been left out, which is how a new subject is seen.
    apart = np.concatenate(
        [
            distances(
                np.sqrt(divide(squares * count * (count - 2), (count - 1) * (count - 1 - squares), np.inf))
            )
            for squares in (standard[rows][:, spread > 0] ** 2 for rows in chunks(count, 256))
        ]
    )
    logs = np.log(apart + 1e-12)
    reach = max(4 * 1.4826 * np.median(np.abs(logs - np.median(logs))), np.log(1.5))
    farthest = min(
        max(np.exp(np.median(logs) + reach), np.quantile(apart, 0.98, method="lower")), _LARGEST_Z / 2
    )
    pattern = _correlations(standard, [np.arange(count)], [held_out])[0]
    return Profile(mean, spread, pattern, float(farthest), float(np.quantile(coverage, 0.05, method="lower")))
