"""A Methods section, written from the readers' record and the settings that were used."""

import numpy as np

from eigenbrain.cohort.nouns import person_noun
from eigenbrain.data.inputs import Input
from eigenbrain.errors import listing
from eigenbrain.models.heads.length import LENGTH_NOTE
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.evaluation.runs import MAIN
from eigenbrain.study.evaluation.statistics_text import describe_statistics
from eigenbrain.study.provenance import plain
from eigenbrain.version import __version__

_MOST_LISTED = 50


def _task(design: Design) -> str:
    tool = f"eigenbrain {__version__}"
    if not design.counts:
        persons = person_noun(design.cohort.inputs.values())
        return f"We used {tool} to predict {design.outcome.describe()} in {design.n_persons} {persons}."
    counts = listing([f"{name} (n = {count})" for name, count in design.counts.items()], _MOST_LISTED)
    if design.outcome.kind == "ordered":
        return f"We used {tool} to predict the stages {counts}, taken in that order."
    return f"We used {tool} to predict the classes {counts}."


def _exclusions(design: Design) -> list[str]:
    n_excluded = len(design.cohort.excluded)
    if not n_excluded:
        return []
    return [f"Of the {len(design.cohort) + n_excluded} entries in the cohort, we left out {n_excluded}."]


def _making(measured: Input) -> list[str]:
    """How an input's values came about: as the reader recorded it, or else what they are."""
    sentences = list(dict.fromkeys(choice.method for choice in measured.choices if choice.method))
    if not sentences:
        sentences.append(f"The data were {measured.in_words()}.")
    description = measured.description
    if description.atlas_name and description.atlas_name not in " ".join(sentences):
        sentences.append(f"The regions were those of the atlas {description.atlas_name}.")
    if description.set_aside:
        titles = measured.known_titles()
        names = listing([titles[position] for position in description.set_aside])
        sentences.append(f"Since many subjects lacked them, these were left out for everyone: {names}.")
    return sentences


def input_sentences(design: Design) -> list[str]:
    """How each input was made, from the readers' own record."""
    sentences = []
    for name, measured in design.inputs.items():
        if len(design.inputs) > 1:
            n_scans = measured.available.sum()
            sentences.append(f'The input "{name}" was present in {n_scans} of {len(measured)} scans.')
        sentences += _making(measured)
    return sentences


def _models(result: Evaluation) -> list[str]:
    sentences = []
    for name, candidate in result.study.candidates.items():
        sentence = (
            f"The main model, {name}, was" if name == result.study.headline else f"The model {name} was"
        )
        sentence += f" {candidate.description}"
        settings = result.design.plan.settings_of(name)
        if settings:
            changes = [f"{key} = {plain(value)}" for key, value in settings.items()]
            sentence += f", with {listing(changes, _MOST_LISTED)}"
        sentences.append(f"{sentence}.")
    if "Bose-Einstein" in " ".join(sentences) or "entropy kernel" in " ".join(sentences):
        sentences.append("The Bose-Einstein statistics of a graph follow Wang et al. 2016.")
    return sentences


def _priors(result: Evaluation) -> list[str]:
    """What the main model's probabilities take for granted."""
    names = list(result.design.counts)
    if not names or result.design.outcome.population is not None:
        return []
    estimator = next(iter(result.study.candidates[result.study.headline].estimators.values()))
    priors = estimator.priors
    if not isinstance(priors, str):
        shares = 100 * np.asarray(priors, dtype=float) / np.sum(priors)
        mix = listing([f"{share:.3g}% {name}" for name, share in zip(names, shares)], _MOST_LISTED)
    elif priors == "equal":
        mix = "equally common classes"
    else:
        mix = (
            "each training set's mix of classes, drawn toward equal shares as far as chance explains the gap"
        )
    return [f"The main model's probabilities assume {mix}."]


def _adjustments(result: Evaluation) -> list[str]:
    adjustment = result.design.adjustment
    if not any(candidate.reads_imaging for candidate in result.study.candidates.values()):
        return []
    sentences = []
    if any(LENGTH_NOTE in scored.notes for scored in result.study.runs[MAIN].scored[result.study.headline]):
        sentences.append(
            "Where scan length went with the outcome in a training set, the drift of the scores with length "
            "was removed, as far as simulated shorter scans showed that length could cause it."
        )
    if adjustment.harmonise:
        sentences.append(
            "Sites were harmonised by ComBat (Johnson et al. 2007), fitted on training features alone."
        )
    if adjustment.regress:
        names = listing(adjustment.covariate_names, _MOST_LISTED)
        sentences.append(f"Imaging features were regressed on {names} within the training set.")
    return sentences


def _patterns(result: Evaluation) -> list[str]:
    if result.explanation is None:
        return []
    sentences = [
        "Activation patterns (Haufe et al. 2014) are the correlations of features with the scores that "
        "were held out within each training set, averaged over folds."
    ]
    for name, pattern in result.explanation.patterns.items():
        if pattern.relative_to:
            values = "values" if len(result.design.inputs) == 1 else f'the values of "{name}"'
            sentences.append(
                f"For the pattern alone, {values} were divided by those of {pattern.relative_to}, "
                "as found in the whole cohort."
            )
    return sentences


def methods_paragraphs(result: Evaluation) -> list[str]:
    """What was done, and nothing else: to the data, by the models, and to judge them."""
    paragraphs = [
        [_task(result.design), *_exclusions(result.design), *input_sentences(result.design)],
        [*_models(result), *_priors(result), *_adjustments(result)],
        describe_statistics(result.study),
        _patterns(result),
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]
