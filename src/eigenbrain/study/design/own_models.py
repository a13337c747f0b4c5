"""Users' own estimators as entries, which a study runs like those of the catalogue."""

from typing import Any

from sklearn.base import is_classifier, is_regressor

from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError
from eigenbrain.models.catalogue import Entry
from eigenbrain.models.estimators.own import FORM_WORDS, Form, OwnClassifier, OwnEstimator, OwnRegressor
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.study.design.design import Design

_LONGEST_TITLE = 200


def _title(estimator: Any) -> str:
    text = " ".join(repr(estimator).split())
    if hasattr(estimator, "steps") and len(text) > _LONGEST_TITLE:
        return "a pipeline of " + ", ".join(type(step).__name__ for _, step in estimator.steps)
    return text


def _wrapper(name: str, estimator: Any, design: Design) -> type[OwnEstimator]:
    """The class that runs an estimator, which must suit the outcome."""
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        cause = f"The model {name} is {estimator!r}, which is no scikit-learn estimator"
        raise InputError(cause, "Give an instance, such as LogisticRegression(), or a pipeline.")
    if not design.counts:
        if not is_regressor(estimator):
            raise InputError(f"The model {name} is not a regressor", "Give one, to predict a number.")
        return OwnRegressor
    if not is_classifier(estimator):
        raise InputError(f"The model {name} is not a classifier", "Give one, to predict classes.")
    return OwnClassifier


def _form(name: str, wrapper: type[OwnEstimator], estimator: Any, measured: Input, design: Design) -> Form:
    """The first form of ``X`` that the estimator takes. No outcome is seen in finding it."""
    forms: list[Form] = ["vectors", "filled", "arrays"]
    if design.plan.regress or design.plan.harmonise:
        forms = ["filled"]
    subjects = measured.only_available()
    failures: dict[str, Form] = {}
    for form in forms:
        try:
            wrapper(estimator, form).rehearse(subjects, design.targets.width)
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            failures.setdefault(str(error).splitlines()[0].rstrip("."), form)
        else:
            return form
    tried = "; ".join(f"given {FORM_WORDS[form]}: {message}" for message, form in failures.items())
    raise InputError(f"The model {name} cannot be fitted ({tried})", "Try it on cohort.data by itself.")


def own_entries(design: Design, name: str) -> dict[str, Entry]:
    """The entry of a user's estimator for each imaging input that it takes."""
    estimator = design.plan.own_models[name]
    wrapper = _wrapper(name, estimator, design)
    entries = {}
    for key in design.cohort.inputs:
        measured = design.inputs[key]
        if not isinstance(estimator, StagedEstimator):
            form = _form(name, wrapper, estimator, measured.narrowed(wrapper.takes), design)
            text = f"{_title(estimator)}, given {FORM_WORDS[form]}, and calibrated on inner folds"
            entries[key] = Entry(name, wrapper, text, {"estimator": estimator, "form": form})
        elif set(measured.kinds) & set(estimator.takes):
            entries[key] = Entry(name, type(estimator), _title(estimator), estimator.get_params(deep=False))
    if not entries:
        raise InputError(f"The model {name} takes no input of this cohort", "Choose another model.")
    return entries
