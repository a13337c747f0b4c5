"""Self-contained HTML pages. Users' text is escaped, and nothing is fetched."""

from base64 import b64encode
from collections import defaultdict
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenbrain.errors import listing
from eigenbrain.report.methods import methods
from eigenbrain.study.metrics.tables import METRIC_TITLES, with_interval
from eigenbrain.study.prediction import Prediction
from eigenbrain.study.result import Evaluation
from eigenbrain.version import __version__

REPORT = "report.html"
_MOST_NAMED = 500


def _render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("eigenbrain.report"), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template(template).render(version=__version__, **values).encode()


def _by_reason(excluded: tuple[tuple[str, str], ...]) -> list[tuple[str, int, str]]:
    names = defaultdict(list)
    for name, reason in excluded:
        names[reason].append(name)
    return [(reason, len(own), listing(own, _MOST_NAMED)) for reason, own in names.items()]


def evaluation_page(result: Evaluation, figures: dict[str, tuple[bytes, str]], title: str | None) -> bytes:
    """``figures`` holds each SVG and its caption, by name."""
    cohort, plan, (paragraph, references) = result.design.cohort, result.design.plan, methods(result)
    return _render(
        "evaluation.html",
        title=title or f"Evaluation: {plan.label}",
        result=result,
        metrics=result.metrics,
        titles={
            key: name
            for key, name in METRIC_TITLES.items()
            if any(key in m for m in result.metrics["models"].values())
        },
        with_interval=with_interval,
        census=cohort.census(plan.label, plan.site),
        excluded=_by_reason(cohort.excluded),
        schema=cohort.description,
        figures={name: (b64encode(image).decode(), caption) for name, (image, caption) in figures.items()},
        paragraph=paragraph,
        references=references,
    )


def prediction_page(prediction: Prediction) -> bytes:
    """Each subject's probabilities, flags and reasons."""
    rows = prediction.predictions.to_dict("records")
    return _render(
        "prediction.html",
        title="Predictions",
        model=prediction.model,
        notes=prediction.notes,
        rows=list(zip(rows, prediction.flags, prediction.reasons)),
        excluded=_by_reason(prediction.excluded),
    )
