"""The model of 3D scans, which reads their voxels as well as their regions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.errors import InputError, listing
from eigenbrain.models.bases import inner_products, joint_basis
from eigenbrain.models.estimators.deviations import deviation_member, has_norm
from eigenbrain.models.estimators.glrt import GLRTClassifier
from eigenbrain.models.estimators.regional_views import ridge_members, value_views
from eigenbrain.models.estimators.voxel_views import (
    ASYMMETRY,
    CUBES,
    FWHM,
    SMOOTHED,
    mirror_pairs,
    voxel_views,
)
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.learning import Learnt
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.models.ridge import Ridge
from eigenbrain.models.stages import StagedEstimator, StagedRegressor
from eigenbrain.models.targets import ClassTargets, Targets

_SMOOTHED_MEMBER = "smoothed voxels"
_DEVIATION_MEMBER = "deviations from controls"


def _smoothed_views(views: Views) -> list[str]:
    return [name for name in (SMOOTHED, ASYMMETRY) if name in views]


def _smoothed_in_words(description: Description) -> str:
    words = f"ridge regression on the voxels, smoothed by {FWHM:g} mm FWHM"
    if description.grid is not None and mirror_pairs(description.grid) is not None:
        words += ", and on their left-right asymmetry"
    return words


def _smoothed_member(embedding: Embedding, split: Split) -> Member:
    return Ridge(joint_basis(embedding, _smoothed_views(embedding.views), split), split.persons)


class _Voxel(StagedEstimator):
    """A regional model with voxel members besides. Subjects who have no voxels get its regional views."""

    takes: ClassVar[tuple[Kind, ...]] = ("voxels",)

    def _input_views(self, measured: Input) -> Views:
        views = super()._input_views(measured)
        grid = measured.description.grid
        if isinstance(measured, Voxels) and grid is not None:
            views |= voxel_views(measured.voxels, grid)
        return views

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        grams = {name: inner_products(views[name]) for name in _smoothed_views(views)}
        return super()._pairs(views, description) | grams

    def _weighting(self) -> Weighting:
        return "equal"

    def _regional_members(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in (_SMOOTHED_MEMBER, _DEVIATION_MEMBER)]


class VoxelClassifier(_Voxel, GLRTClassifier):
    """Three members with equal weights, on 3D scans. A fitted model holds no subject's image.

    They are the likelihood ratio test on the regional means; ridge on one side of the voxels' z-scores
    against the training controls; and ridge on the smoothed scan and its left-right asymmetry.
    The asymmetry is left out unless the atlas is in a standard space, with its midline at x = 0.

    ``X`` is an input that was read from scans, such as ``cohort.inputs["images"]``. A fitted model also
    scores regional values of shape (n_subjects, n_regions, n_features), by its first member alone.

    Parameters
    ----------
    controls : optional
        The class of the healthy. By default it is the first of two ``classes_``, or of an order; in a study,
        the class that is not positive. Where there is none, the second member is left out.
    priors : {"training", "equal"} or array of shape (n_classes,)
    alpha, signal_model, n_frequencies, graph, laplacian, bandwidth, quantile, n_neighbours, centre, gamma, \
noise, ridge, rescale
        Of the first member, as for ``GLRTClassifier``. Numbers for ``alpha`` combine all regional features.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "voxel-classifier"

    def __init__(
        self,
        controls: Any = None,
        priors: Any = "training",
        *,
        alpha: Any = "learnt",
        signal_model: str = "bandlimited",
        n_frequencies: int | None = None,
        graph: Any = "gaussian",
        laplacian: str = "normalised",
        bandwidth: float | None = None,
        quantile: float = 0.1,
        n_neighbours: int = 10,
        centre: bool = True,
        gamma: float | None = None,
        noise: float = 0.1,
        ridge: bool = False,
        rescale: bool = True,
    ) -> None:
        super().__init__(
            alpha=alpha,
            signal_model=signal_model,
            n_frequencies=n_frequencies,
            graph=graph,
            laplacian=laplacian,
            bandwidth=bandwidth,
            quantile=quantile,
            n_neighbours=n_neighbours,
            centre=centre,
            gamma=gamma,
            noise=noise,
            ridge=ridge,
            priors=priors,
            rescale=rescale,
        )
        self.controls = controls

    def _with_controls(self, outcome: Classes) -> Classes:
        if self.controls is None:
            return outcome
        names = [str(name) for name in outcome.names]
        if str(self.controls) not in names:
            raise InputError(f"controls cannot be {self.controls!r}", f"Choose from {listing(names)}.")
        return replace(outcome, controls=names.index(str(self.controls)))

    def in_words(self, description: Description, outcome: Classes, targets: ClassTargets) -> str:
        """The members that it has on a cohort."""
        signal = "regional means" if isinstance(self.alpha, str) else "regional values"
        members = [f"a graph-Fourier likelihood ratio test on {signal} (Hu et al. 2016)"]
        if self.ridge:
            members.append(f"ridge regression on the {signal}")
        controls = self._with_controls(outcome).controls
        if controls is not None and has_norm(replace(targets, controls=controls)):
            norm = f"the training set's {outcome.names[controls]} class"
            members.append(f"ridge regression on one-sided z-scores of the voxels against {norm}")
        return "; ".join([*members, f"and {_smoothed_in_words(description)}"])

    def _views(self, data: Array, description: Description) -> Views:
        if isinstance(self.alpha, str) and "mean" in description.features:
            data = data[..., [description.features.index("mean")]]
        return super()._views(data, description)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return super().prepare(embedding, split) | {
            _DEVIATION_MEMBER: deviation_member(embedding, CUBES, split),
            _SMOOTHED_MEMBER: _smoothed_member(embedding, split),
        }

    def learn(self, members: Mapping[str, Member], *, outcome: Any, targets: Any, **stage: Any) -> Learnt:
        # A study makes its own outcome, which knows nothing of this model's setting.
        targets = replace(targets, controls=self._with_controls(outcome).controls)
        return super().learn(members, outcome=outcome, targets=targets, **stage)


class VoxelRegressor(_Voxel, StagedRegressor):
    """A number from 3D scans. A fitted model holds no subject's image.

    Its members, with equal weights, are ridge on the standardised regional values, on their z-scores across
    regions, and on the smoothed scan and its left-right asymmetry.

    ``X`` is an input that was read from scans, such as ``cohort.inputs["images"]``. A fitted model also
    scores regional values of shape (n_subjects, n_regions, n_features), by its regional members alone.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """

    tag = "voxel-regressor"

    def in_words(self, description: Description, outcome: Outcome, targets: Targets) -> str:
        """The members that it has on a cohort."""
        regional = "ridge regression on the regional values, and on their z-scores across regions"
        return f"{regional}; and {_smoothed_in_words(description)}"

    def _views(self, data: Array, description: Description) -> Views:
        return value_views(data)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return ridge_members(embedding, split) | {_SMOOTHED_MEMBER: _smoothed_member(embedding, split)}
