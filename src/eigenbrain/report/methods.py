"""A methods paragraph, written from the settings that were used."""

from eigenbrain.data.description import Description
from eigenbrain.errors import listing
from eigenbrain.readers.images.measure import LEAST_COVERAGE
from eigenbrain.study.provenance import plain
from eigenbrain.study.result import Evaluation
from eigenbrain.study.statistics_text import describe_statistics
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
    plan, covariates = result.design.plan, result.design.adjustment
    text = describe_statistics(result.study)
    if plan.harmonise:
        text += ["Sites were harmonised by ComBat (Johnson et al. 2007), fitted on training features alone."]
    if plan.regress:
        text += [f"Features were regressed on {listing(covariates.covariate_names)} within the training set."]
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
