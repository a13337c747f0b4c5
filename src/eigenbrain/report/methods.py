"""A methods paragraph, written from the settings that were used."""

from eigenbrain.errors import listing
from eigenbrain.io.scans import LEAST_COVERAGE, UNSCALED
from eigenbrain.io.schema import Schema
from eigenbrain.study.evaluation import MAIN, SITES, STACKED
from eigenbrain.study.metrics import STRETCH
from eigenbrain.study.provenance import plain
from eigenbrain.study.result import Evaluation
from eigenbrain.study.units import DRAWS
from eigenbrain.version import __version__

#: Each is listed if the paragraph cites its key.
REFERENCES = {
    "Hu et al. 2016": "Hu C et al. (2016). Matched signal detection on graphs: theory and application to brain "
    "imaging data classification. NeuroImage.",
    "Pohl": "Pohl M. fourier-glrt-based-graph-classification: article and program, on GitHub under pohl-michel.",
    "entropy kernel": "fMRI Activation Network Analysis Using Bose-Einstein Entropy.",
    "Johnson et al. 2007": "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression "
    "data using empirical Bayes methods. Biostatistics 8, 118-127.",
    "Haufe et al. 2014": "Haufe S et al. (2014). On the interpretation of weight vectors of linear models in "
    "multivariate neuroimaging. NeuroImage 87, 96-110.",
}


def _features(schema: Schema) -> str:
    count = len(schema.regions)
    if schema.kind == "graphs":
        return "Each subject was one graph, with nodes unrelated to those of the others."
    if schema.kind == "regional":
        text = f"Each subject had these values in {count} regions: {listing(schema.features, 20)}."
        if schema.relative_to:
            text += f" Scans were divided by {schema.relative_to}." * (schema.relative_to != UNSCALED)
            text += (
                f" A region with signal in under {LEAST_COVERAGE:.0%} of its voxels was treated as missing."
            )
        return text
    if not schema.connectivity:
        return f"Each subject had a connectome of {count} regions, holding {schema.matrices} values."
    measure = "partial correlation" if schema.connectivity == "partial" else schema.connectivity
    cleaning = schema.cleaning.describe() if schema.cleaning else "no cleaning"
    return f"Connectomes were the {measure} between the time series of {count} regions, with {cleaning}."


def _models(result: Evaluation) -> list[str]:
    sentences = []
    for name, candidate in result.study.candidates.items():
        changed = [
            f"{key} = {plain(value)}" for key, value in result.design.plan.settings.get(name, {}).items()
        ]
        role = ", named beforehand as the headline," * (name == result.study.headline)
        settings = f", with {listing(changed, 20)}" * bool(changed)
        sentences.append(f"The model {name}{role} was {candidate.description}{settings}.")
    return sentences


def _validation(result: Evaluation) -> list[str]:
    plan, runs, covariates = result.design.plan, result.study.runs, result.design.covariates
    folds = runs[MAIN].folds
    steps = {
        f"Models were assessed by {folds.scheme.describe()} (seed {plan.seed}), with all imputation, scaling, tuning "
        "and calibration inside the training set.": True,
        f"Rows with the same {plan.person} stayed together in every split, and their scores were averaged within "
        "class.": plan.person,
        "Features were harmonised across sites by ComBat (Johnson et al. 2007), fitted on training subjects without "
        "their labels.": plan.harmonise,
        f"Features were regressed on {listing(covariates.levels)} within the training set.": plan.regress,
        "AUC was computed on pooled scores that hold no class prior."
        if folds.pooled
        else "AUC is the mean over folds.": True,
        "With several classes, it is the macro average of each against the rest.": result.design.positive
        is None,
        f"Intervals come from {DRAWS} bootstrap samples of persons within class, with each arm stretched by {STRETCH} "
        "to allow for the variance of training.": True,
        f"The added AUC compares a stack of each model and the covariates ({listing(covariates.names)}), fitted on "
        "inner held-out scores, with the covariates alone.": STACKED in runs,
        "Each site was also held out in turn.": SITES in runs and runs[SITES] is not runs[MAIN],
        f"The p-value repeats the whole procedure on {plan.permutations} permutations of persons"
        f"{' within site' * bool(plan.site)}.": plan.permutations,
        "Activation patterns (Haufe et al. 2014) are covariances of features with held-out scores.": result.explanation,
    }
    return [sentence for sentence, applies in steps.items() if applies]


def methods(result: Evaluation) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    counts = listing([f"{count} {name}" for name, count in result.design.counts.items()], 50)
    opening = f"Persons ({counts}) were classified with eigenbrain {__version__}."
    text = " ".join([opening, _features(result.design.cohort.schema), *_models(result), *_validation(result)])
    return text, [reference for key, reference in REFERENCES.items() if key in text]
