"""A methods paragraph, written from the settings that were used."""

from eigenbrain.data.description import Description
from eigenbrain.errors import listing
from eigenbrain.readers.images.measure import LEAST_COVERAGE
from eigenbrain.study.evaluation import MAIN, SITES, STACKED
from eigenbrain.study.metrics.intervals import STRETCH, THRESHOLD_STRETCH
from eigenbrain.study.provenance import plain
from eigenbrain.study.result import Evaluation
from eigenbrain.study.units import DRAWS
from eigenbrain.study.verdict import non_imaging_columns
from eigenbrain.version import __version__

#: Each is listed if the paragraph cites its key.
REFERENCES = {
    "Hu et al. 2016": (
        "Hu C et al. (2016). Matched signal detection on graphs: theory and application to brain imaging "
        "data classification. NeuroImage."
    ),
    "Pohl": (
        "Pohl M. Graph-structured data classification based on spectral methods and the generalized "
        "likelihood ratio test. GitHub: pohl-michel/fourier-glrt-based-graph-classification."
    ),
    "entropy kernel": "fMRI Activation Network Analysis Using Bose-Einstein Entropy.",
    "Johnson et al. 2007": (
        "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using "
        "empirical Bayes methods. Biostatistics 8, 118-127."
    ),
    "Haufe et al. 2014": (
        "Haufe S et al. (2014). On the interpretation of weight vectors of linear models in multivariate "
        "neuroimaging. NeuroImage 87, 96-110."
    ),
}


def _features(schema: Description) -> str:
    count = len(schema.regions)
    if schema.kind == "graphs":
        return "Each subject was one graph, with nodes unrelated to those of the others."
    if schema.features:
        text = f"Each subject had these values in {count} regions: {listing(schema.features, 20)}."
        if schema.relative_to:
            text += f" Scans were divided by {schema.relative_to}." * (schema.scaling != "none")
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
        changed = [f"{key} = {plain(value)}" for key, value in result.design.plan.settings_of(name).items()]
        role = ", named beforehand as the headline," * (name == result.study.headline)
        settings = f", with {listing(changed, 20)}" * bool(changed)
        sentences.append(f"The model {name}{role} was {candidate.description}{settings}.")
    return sentences


def _validation(result: Evaluation) -> list[str]:
    plan, runs, covariates = result.design.plan, result.study.runs, result.design.adjustment
    folds = runs[MAIN].folds
    text = [
        f"Models were assessed by {folds.scheme.describe()} (seed {plan.seed}), with all imputation, "
        "scaling, tuning and calibration inside the training set."
    ]
    if plan.person:
        text += [f"Rows with the same {plan.person} stayed together, and counted once between them."]
    if plan.harmonise:
        text += ["Sites were harmonised by ComBat (Johnson et al. 2007), fitted on training features alone."]
    if plan.regress:
        text += [f"Features were regressed on {listing(covariates.covariate_names)} within the training set."]
    text += ["AUC pools scores that hold no class prior." if folds.pooled else "AUC is the mean over folds."]
    if result.metrics.get("positive") is None:
        text += ["It is the macro average of each class against the rest."]
    text += [
        f"Intervals come from {DRAWS} bootstrap samples of persons within class, with each arm stretched by "
        f"{STRETCH} ({THRESHOLD_STRETCH['f1']:g} for sensitivity, specificity and F1) "
        "to allow for the variance of training."
    ]
    if STACKED in runs:
        text += [
            "The added AUC compares the covariates alone "
            f"({listing(non_imaging_columns(result.study))}) with a stack of them "
            "and each model, fitted on inner held-out scores."
        ]
    if SITES in runs and runs[SITES] is not runs[MAIN]:
        text += ["Each site was also held out in turn."]
    if plan.permutations:
        within = " within site" if plan.site else ""
        text += [f"The p-value repeats the procedure on {plan.permutations} permutations of persons{within}."]
    if result.explanation:
        text += ["Activation patterns (Haufe et al. 2014) are covariances of features with held-out scores."]
    return text


def methods(result: Evaluation) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    counts = listing([f"{name} (n = {count})" for name, count in result.design.counts.items()], 50)
    opening = f"The classes {counts} were told apart with eigenbrain {__version__}."
    text = " ".join(
        [opening, _features(result.design.cohort.description), *_models(result), *_validation(result)]
    )
    return text, [reference for key, reference in REFERENCES.items() if key in text]
