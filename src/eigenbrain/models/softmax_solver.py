"""Many L2 logistic regressions on the same coordinates, by Newton's method with conjugate gradients.

The problems differ in their rows' weights alone, so each step serves them all with two matrix products. Steps
are found in single precision, and the gradient that judges them in double, so the optimum is exact.
Parameters are problems x contrasts x coordinates, where the last coordinate is the intercept's.
"""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import ClassTargets

#: Newton's method ends after a step that promises less than this share of the loss.
_TOLERANCE = 1e-11
_MOST_STEPS = 200
_MOST_PRODUCTS = 250
_MOST_HALVINGS = 40
#: How far each step's residual must shrink: little at first, and more near the optimum.
_FORCING = (1e-2, 0.3)


def _contrasts(n_classes: int) -> Array:
    """Contrasts x classes. Their penalty is scikit-learn's, which for two classes is on the log odds."""
    if n_classes == 2:
        return np.array([[-0.5, 0.5]])
    return np.asarray(np.linalg.svd(np.ones((1, n_classes)))[2][1:])


def _times(values: Array, matrix: Array) -> Array:
    """``values @ matrix`` as one product, and not one for each problem."""
    columns = matrix.T @ values.reshape(-1, len(matrix)).T  # For few problems, this way round is faster.
    return np.ascontiguousarray(columns.T).reshape(*values.shape[:-1], -1)


def _dot(left: Array, right: Array) -> Array:
    """For each problem, with axes kept."""
    return np.asarray(np.einsum("pci,pci->p", left, right)[:, None, None])


@dataclass(frozen=True)
class _Point:
    """Parameters, with each problem's loss there and its problems x classes x rows probabilities."""

    parameters: Array
    loss: Array
    shares: Array

    def take(self, problems: Array) -> "_Point":
        return _Point(self.parameters[problems], self.loss[problems], self.shares[problems])


class _Newton:
    def __init__(self, coordinates: Array, targets: ClassTargets) -> None:
        self.design = np.column_stack([coordinates, np.ones(len(coordinates))])
        self.rough_design = self.design.astype(np.float32)
        self.rough_squares = self.rough_design**2
        self.penalty = np.append(np.ones(coordinates.shape[1], dtype=np.float32), np.float32(0))
        self.contrasts = _contrasts(targets.n_classes)
        #: Classes x rows.
        self.one_hot = np.eye(targets.n_classes)[:, targets.values]

    def point(self, parameters: Array, row_weights: Array) -> _Point:
        logits = self.contrasts.T @ _times(parameters, self.design.T)
        logits -= logits.max(1, keepdims=True)
        odds = np.exp(logits)
        totals = odds.sum(1, keepdims=True)
        misfits = np.log(totals) - (logits * self.one_hot).sum(1, keepdims=True)
        loss = _dot(misfits, row_weights) + _dot(parameters * self.penalty, parameters) / 2
        return _Point(parameters, loss, odds / totals)

    def gradient(self, point: _Point, row_weights: Array) -> Array:
        misses = self.contrasts @ (point.shares - self.one_hot) * row_weights
        return np.asarray(_times(misses, self.design) + point.parameters * self.penalty)

    def _curvatures(self, point: _Point, row_weights: Array) -> Array:
        """Problems x contrasts x contrasts x rows: the variance of the contrasts under each row's shares."""
        deviations = self.contrasts[:, :, None] - (self.contrasts @ point.shares)[:, :, None]
        weighted = deviations * (point.shares * row_weights)[:, None]
        return np.asarray(np.einsum("pakr,pbkr->pabr", weighted, deviations), dtype=np.float32)

    def step(self, point: _Point, gradient: Array, row_weights: Array) -> Array:
        """The gradient divided by the curvature, roughly, by conjugate gradients with Jacobi's scaling."""
        curvatures = self._curvatures(point, row_weights)
        diagonal = _times(np.einsum("paar->par", curvatures), self.rough_squares) + self.penalty
        diagonal = np.maximum(diagonal, 1e-12)
        size = np.sqrt(_dot(gradient / diagonal, gradient))
        enough = np.clip(np.sqrt(size / np.sqrt(point.loss)), *_FORCING) ** 2

        residual = divide(gradient, size).astype(np.float32)
        step = np.zeros_like(residual)
        direction = residual / diagonal
        left = _dot(residual, direction)
        for _ in range(_MOST_PRODUCTS):
            is_open = left > enough
            if not is_open.any():
                break
            in_rows = np.einsum("pabr,pbr->par", curvatures, _times(direction, self.rough_design.T))
            bent = _times(in_rows, self.rough_design) + direction * self.penalty
            length = np.divide(left, _dot(direction, bent), out=np.zeros_like(left), where=is_open)
            step += length * direction
            residual -= length * bent
            scaled = residual / diagonal
            before = left
            left = _dot(residual, scaled)
            direction *= np.divide(left, before, out=np.zeros_like(left), where=is_open)
            direction += scaled
        return np.asarray(step * size)

    def descend(self, point: _Point, step: Array, row_weights: Array) -> _Point:
        """The point after a step, which is halved for each problem until its loss falls."""
        for _ in range(_MOST_HALVINGS):
            moved = self.point(point.parameters - step, row_weights)
            is_worse = moved.loss > point.loss * (1 + 1e-12)
            if not is_worse.any():
                break
            step = np.where(is_worse, step / 2, step)
        return moved


def fit_softmax(coordinates: Array, targets: ClassTargets, row_weights: Array) -> tuple[Array, Array]:
    """Minimise the weighted log loss plus half the squared weights, with free intercepts.

    Parameters
    ----------
    coordinates : ndarray of shape (n_rows, n_coordinates)
        The nearer to orthogonal, the faster.
    targets : ClassTargets
    row_weights : ndarray of shape (n_problems, n_rows)
        Zero for a row that a problem leaves out. Scaling them all is the same as scaling C.

    Returns
    -------
    weights : ndarray of shape (n_problems, n_coordinates, n_classes)
    intercepts : ndarray of shape (n_problems, n_classes)
    """
    newton = _Newton(coordinates, targets)
    parameters = np.zeros((len(row_weights), len(newton.contrasts), newton.design.shape[1]))
    unsolved = np.arange(len(row_weights))
    point = newton.point(parameters, row_weights[:, None])
    for _ in range(_MOST_STEPS):
        weights = row_weights[unsolved, None]
        gradient = newton.gradient(point, weights)
        step = newton.step(point, gradient, weights)
        point = newton.descend(point, step, weights)
        parameters[unsolved] = point.parameters
        is_open = (_dot(gradient, step) > _TOLERANCE * point.loss).ravel()
        if not is_open.any():
            break
        unsolved = unsolved[is_open]
        point = point.take(is_open)
    by_class = parameters.mT @ newton.contrasts
    return by_class[:, :-1], by_class[:, -1]
