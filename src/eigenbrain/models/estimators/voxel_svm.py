"""A linear support vector machine on voxels: the usual baseline for PET."""

from typing import Any

from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.errors import InputError
from eigenbrain.models.bases import gram_matrix, linear_basis
from eigenbrain.models.estimators.svm import STRENGTHS, svm_path
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.tuning import require_each, several, tuned


class VoxelSVMBaseline(StagedClassifier):
    """A linear support vector machine on the voxels as they were read. It keeps no subject's image.

    ``X`` is an input that was read from scans, such as ``cohort.inputs["images"]``.

    Parameters
    ----------
    C : float or sequence of float
        Several are chosen from on inner folds. It is for vectors scaled to a mean squared length of 1.
    priors : {"training", "equal"} or array of shape (n_classes,)

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """

    takes = ("voxels",)
    tag = "voxel-svm"

    def __init__(self, C: Any = STRENGTHS, priors: Any = "training") -> None:
        self.C = C
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        require_each("C", self.C)

    def _input_views(self, measured: Input) -> Views:
        if not isinstance(measured, Voxels):
            raise InputError("This model needs voxels, and was given regional values", "Give the scans.")
        return {"voxels": measured.voxels}

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        return {"voxels": gram_matrix(views["voxels"])}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {"voxels": tuned(linear_basis(embedding, "voxels", split), svm_path, several(self.C))}
