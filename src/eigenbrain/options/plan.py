"""What a study is to do, and where its work runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eigenbrain.options.declaration import Names, names_of, option
from eigenbrain.options.splitter import Splitter

_MODEL_NAMES = (
    "auto (recommended), glrt, glrt-published, voxel, voxel-svm, filter-bank, occupation, entropy-kernel, "
    "entropy-kernel-published, logistic, svm, ridge, tangent, cpm, chebnet, gcn or covariates"
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The options of ``evaluate`` and ``train``."""

    label: str | None = option("The column of classes to predict.", panel="Outcome", metavar="COLUMN")
    target: str | None = option(
        "The column of numbers to predict, such as age or MMSE.", panel="Outcome", metavar="COLUMN"
    )
    positive: Any = option(
        "Which of two classes is positive, such as the patients.", panel="Outcome", metavar="VALUE"
    )
    classes: Names | None = option(
        "Use only these classes; B+C merges two.", panel="Outcome", metavar="A,B+C", type="names"
    )
    order: Names | None = option(
        "The classes as stages, the mildest first.", panel="Outcome", metavar="A,B,C", type="names"
    )
    controls: Any = option(
        "The healthy class, for norms. Default: the one that is not positive, or the first stage.",
        panel="Outcome",
        metavar="VALUE",
    )
    models: Names | None = option(
        f"{_MODEL_NAMES}. Of several, the first is the headline.",
        panel="Study",
        metavar="NAME",
        type="names",
        flag="--model",
    )
    settings: Mapping[str, Mapping[str, Any]] | None = option(
        "Change a model's parameter, as in `--set glrt.graph=knn`.",
        panel="Study",
        metavar="MODEL.NAME=VALUE",
        type="settings",
        flag="--set",
    )
    with_: Names | None = option(
        "Columns, such as clinical scores, that the models use beside imaging.",
        panel="Study",
        metavar="A,B",
        type="names",
    )
    site: str | None = option(
        "Each subject's site or scanner; or none. Default: a column called site.",
        panel="Study",
        metavar="COLUMN",
    )
    covariates: Names | None = option(
        "Columns, such as age and sex, that imaging must add to.", panel="Study", metavar="A,B", type="names"
    )
    regress: bool = option(
        "Regress the covariates out of the features.", panel="Study", type="switch", default=False
    )
    harmonise: bool = option("Remove site effects with ComBat.", panel="Study", type="switch", default=False)
    prevalence: float | None = option(
        "The share of the positive class where the model is to be used.",
        panel="Study",
        metavar="P",
        type="number",
    )
    threshold: str | float | None = option(
        "When to call the positive class: sensitivity=0.9, specificity=0.9, or a probability.",
        panel="Study",
        metavar="AIM",
    )
    cv: str | Splitter = option(
        "REPEATSxFOLDS, loo, site, or column:NAME for a column of folds or of train and test.",
        panel="Validation",
        metavar="SPLIT",
        default="5x5",
    )
    by: Names | None = option(
        "Give the metrics within the groups of this column too, as for each covariate.",
        panel="Validation",
        metavar="COLUMN",
        type="names",
    )
    learning_curve: bool = option(
        "Also train on fewer subjects, to show whether more would help.",
        panel="Validation",
        type="switch",
        default=False,
    )
    permutations: int = option(
        "Shuffle the outcome this often, for a p-value.",
        panel="Validation",
        metavar="N",
        type="whole",
        default=0,
    )
    seed: int = option(
        "Sets the folds, the bootstrap and the permutations.",
        panel="Validation",
        metavar="N",
        type="whole",
        default=0,
    )
    #: ``Source`` declares this option.
    person: str | None = None

    @property
    def named_models(self) -> tuple[str, ...]:
        """The models that were asked for, each once."""
        return tuple(dict.fromkeys(names_of(self.models)))

    @property
    def own_models(self) -> dict[str, Any]:
        """The user's own estimators, where ``models`` is a dict. A name that stands for itself is ours."""
        if not isinstance(self.models, Mapping):
            return {}
        given = {str(name).strip(): model for name, model in self.models.items()}
        return {
            name: model for name, model in given.items() if not (isinstance(model, str) and model == name)
        }

    def settings_of(self, model: str) -> dict[str, Any]:
        """The parameters that were changed for a model."""
        return dict((self.settings or {}).get(model, {}))


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where the work runs."""

    jobs: int | None = option("Cores to use. Default: all.", panel="Running", metavar="N", type="whole")
    scheduler: str | None = option(
        "Spread the work over this Dask scheduler's workers.", panel="Running", metavar="ADDRESS"
    )
