"""From format 1, which named records after classes and held one input and one set of classes."""

from typing import Any

Fields = dict[str, Any]

#: The records whose fields are unchanged.
_TAGS = {
    "Atlas": "atlas",
    "ClassModel": "class-model",
    "Cleaning": "cleaning",
    "Conditioner": "conditioner",
    "EntropyScorer": "entropy-scorer",
    "GraphMaker": "graph-maker",
    "GraphScorer": "likelihood-scorer",
    "Head": "class-head",
    "LengthDrift": "length-drift",
    "LinearScorer": "linear-scorer",
    "Profile": "profile",
    "RadialScorer": "radial-scorer",
    "SiteEffects": "site-effects",
    "TangentScorer": "tangent-scorer",
}
_ESTIMATORS = {
    "CovariateClassifier": "columns-classifier",
    "EntropyKernelClassifier": "entropy-kernel",
    "FilterBankClassifier": "filter-bank-classifier",
    "GLRTClassifier": "glrt",
    "GraphSpectrumClassifier": "graph-spectrum-classifier",
    "LogisticBaseline": "logistic",
    "SVMBaseline": "svm",
    "TangentBaseline": "tangent-classifier",
}
#: By estimator, the settings that give format 1's scores where the default has since changed.
_FORMER_DEFAULTS: dict[str, Fields] = {
    "glrt": {"rescale": False},
    "graph-spectrum-classifier": {"isolated_energy": 0.0},
}
_SCALINGS = {"the mean over the atlas": "atlas-mean", "nothing (values are as stored)": "none", None: None}


def _record(tag: str, **fields: Any) -> Fields:
    return {"record": tag, "fields": fields}


def _mapping(items: Fields) -> Fields:
    return {"mapping": [[key, value] for key, value in items.items()]}


def _retagged(data: Any) -> Any:
    """A tree of records whose fields are unchanged."""
    if isinstance(data, list):
        return [_retagged(item) for item in data]
    if isinstance(data, dict) and "record" in data:
        return _record(
            _TAGS[data["record"]], **{name: _retagged(item) for name, item in data["fields"].items()}
        )
    if isinstance(data, dict) and "mapping" in data:
        return {"mapping": _retagged(data["mapping"])}
    return data


def _description(schema: Fields, **changes: Any) -> Fields:
    fields = {name: _retagged(item) for name, item in schema.items()}
    sentence = fields.pop("relative_to")
    if fields["reference"] is None:
        fields["scaling"] = _SCALINGS[sentence]
    else:
        fields["scaling"] = "reference"
        fields["reference_name"] = sentence.removeprefix("the mean over ")
    if fields["z_diagonal"] == "not one":
        fields["z_diagonal"] = "not-one"
    return _record("description", **fields | changes)


def _columns(columns: list[tuple[str, Any, str]]) -> Fields:
    """The description of sheet columns, from the name, levels and origin of each."""
    names, levels, origins = (list(part) for part in zip(*columns))
    return _record("description", kind="columns", regions=names, levels=levels, origins=origins)


def _named_covariates(covariates: Fields) -> list[tuple[str, Any, str]]:
    return [(name, levels, "sheet") for name, levels in covariates["levels"]["mapping"]]


def _adjustment(covariates: Fields) -> Fields:
    named = _named_covariates(covariates)
    kept = {name: covariates[name] for name in ("site", "sites", "regress", "harmonise")}
    return _record("adjustment", covariates=_columns(named) if named else None, **kept)


def _baseline(covariates: Fields) -> Fields:
    """What the covariates model was given."""
    columns = _named_covariates(covariates)
    if covariates["site"]:
        columns.append((covariates["site"], covariates["sites"], "sheet"))
    if covariates["coverage"]:
        columns.append(("region coverage", None, "coverage"))
    if covariates["length"]:
        columns.append(("scan length", None, "length"))
    return _columns(columns)


def _part(model: Fields, description: Fields) -> Fields:
    rule = model["rule"]["fields"]
    estimator = _ESTIMATORS[model["estimator_type"]]
    parameters = dict(model["parameters"]["mapping"]) | _FORMER_DEFAULTS.get(estimator, {})
    parameters.pop("widths", None)  # The description of the columns now holds them.
    return _record(
        "part",
        estimator=estimator,
        parameters=_mapping(parameters),
        rule=_record(
            "rule", description=description, scorers=_retagged(rule["scorers"]), head=_retagged(rule["head"])
        ),
        profile=_retagged(model["profile"]),
    )


def _model(model: Fields) -> Fields:
    schema = model["schema"]["fields"]
    layout = model["rule"]["fields"]["layout"]["fields"]
    covariates = model["covariates"]["fields"]
    if model["estimator_type"] == "CovariateClassifier":
        imaging = _description(schema)
        parts = {"covariates": _part(model, _baseline(covariates))}
    else:
        imaging = _description(schema, matrices=layout["matrices"], node_labels=layout["node_labels"])
        parts = {schema["kind"]: _part(model, imaging)}
    counts = model["counts"]
    return _record(
        "model",
        name=model["name"],
        outcome=_record("classes", names=model["classes"], positive=model["positive"]),
        imaging=_mapping({schema["kind"]: imaging}),
        parts=_mapping(parts),
        adjustment=_adjustment(covariates),
        counts=counts,
        n_persons=sum(count for _, count in counts["mapping"]) if counts else None,
        notes=model["notes"],
    )


def to_format_2(content: Fields) -> Fields:
    """A model, or the description in a sidecar of ``extract``."""
    if content["record"] == "Schema":
        return _description(content["fields"])
    return _model(content["fields"])
