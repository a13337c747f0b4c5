"""The usual pipelines, each built from its own library and sharing no code with eigenbrain."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

warnings.filterwarnings("ignore", module="nilearn|sklearn|grakel|pyriemann")


def tuned_logistic(scoring="neg_log_loss"):
    return GridSearchCV(LogisticRegression(max_iter=2000), {"C": np.logspace(-4, 4, 9)}, scoring=scoring)


def standardised_logistic(scoring="neg_log_loss"):
    return make_pipeline(StandardScaler(), tuned_logistic(scoring))


def tuned_ridge():
    return RidgeCV(np.logspace(-2, 6, 17))


def standardised_ridge():
    return make_pipeline(SimpleImputer(), StandardScaler(), tuned_ridge())


def tuned_svm(scoring=None):
    """For a kernel with a mean diagonal of 1."""
    return GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(-2, 3, 6)}, scoring=scoring)


def _nilearn_measure(kind):
    from nilearn.connectome import ConnectivityMeasure

    return ConnectivityMeasure(kind=kind, vectorize=True, discard_diagonal=True)


def nilearn_edges(series):
    """Subjects x correlations. Each subject's are its own, so one set serves all folds."""
    return _nilearn_measure("correlation").fit_transform(series)


def nilearn_logistic(kind):
    return make_pipeline(_nilearn_measure(kind), tuned_logistic())


def nilearn_ridge(kind):
    return make_pipeline(_nilearn_measure(kind), tuned_ridge())


def _riemann_tangent(learner):
    from pyriemann.estimation import Shrinkage
    from pyriemann.tangentspace import TangentSpace

    return make_pipeline(Shrinkage(0.1), TangentSpace(), learner)


def riemann_logistic(scoring="neg_log_loss"):
    return _riemann_tangent(tuned_logistic(scoring))


def riemann_ridge():
    return _riemann_tangent(tuned_ridge())


class CPM(RegressorMixin, BaseEstimator):
    """Connectome-based predictive modelling (Shen et al. 2017), on subjects x edges."""

    def fit(self, edges, y):
        r, p = pearsonr(edges, y[:, None], axis=0)
        self.networks_ = np.column_stack([(r > 0) & (p < 0.01), (r < 0) & (p < 0.01)])
        self.regression_ = LinearRegression().fit(edges @ self.networks_, y)
        return self

    def predict(self, edges):
        return self.regression_.predict(edges @ self.networks_)


def _atlas_masker(paths, atlas):
    from nilearn.image import binarize_img, resample_to_img
    from nilearn.maskers import NiftiMasker

    mask = binarize_img(resample_to_img(atlas, paths[0], interpolation="nearest"))
    return NiftiMasker(mask, standardize=None, reports=False).fit()


def scaled_voxels(paths, atlas):
    """Scans x the voxels inside the atlas, each scan divided by its mean there."""
    masker = _atlas_masker(paths, atlas)
    voxels = np.vstack([masker.transform(path) for path in paths]).astype(np.float64)
    return voxels / voxels.mean(1, keepdims=True)


def voxel_kernel(paths, atlas):
    """The linear kernel of ``scaled_voxels``. An SVM's intercept makes it blind to the centring."""
    voxels = scaled_voxels(paths, atlas)
    voxels -= voxels.mean(0)
    kernel = voxels @ voxels.T
    return kernel / kernel.diagonal().mean()


def decoder_auc(paths, atlas, labels, splits):
    """The mean AUC of nilearn's ``Decoder`` at its defaults, on scans divided by their mean in the atlas."""
    from nilearn.decoding import Decoder
    from nilearn.image import index_img

    masker = _atlas_masker(paths, atlas)
    scans = masker.inverse_transform(scaled_voxels(paths, atlas))

    def fold_auc(train, test):
        decoder = Decoder(mask=masker.mask_img_).fit(index_img(scans, train), labels[train])
        return roc_auc_score(labels[test], decoder.decision_function(index_img(scans, test)))

    return np.mean(Parallel(-1)(delayed(fold_auc)(*split) for split in splits))


def fold_probabilities(pipeline, items, labels, train, test):
    take = (lambda rows: [items[row] for row in rows]) if isinstance(items, list) else items.__getitem__
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pipeline.fit(take(train), labels[train]).predict_proba(take(test))


def weisfeiler_lehman_kernel(graphs):
    """One Gram matrix serves all folds, because it sees no labels."""
    from grakel import Graph, VertexHistogram, WeisfeilerLehman

    items = [Graph(graph.adjacency, node_labels=dict(enumerate(graph.labels))) for graph in graphs]
    return WeisfeilerLehman(n_iter=5, base_graph_kernel=VertexHistogram, normalize=True).fit_transform(items)


def svm_predictions(kernel, labels, train, test):
    return tuned_svm().fit(kernel[np.ix_(train, train)], labels[train]).predict(kernel[np.ix_(test, train)])


def numpy_entropy_kernel(graphs, beta=10.0):
    """Batched Laplacians and ``eigvalsh``, with Newton steps for the chemical potential of one particle."""

    def entropy(adjacencies):
        degrees = adjacencies.sum(-1)
        scale = np.where(degrees > 0, np.maximum(degrees, 1) ** -0.5, 0)
        laplacians = adjacencies * -scale[:, :, None] * scale[:, None, :]
        laplacians[:, *np.diag_indices(graphs.shape[1])] = 1
        x, t = beta * np.linalg.eigvalsh(laplacians).clip(0), np.full((len(degrees), 1), np.log(2))
        for _ in range(10):
            n = 1 / np.expm1(x + t)
            total = n.sum(1, keepdims=True)
            t += total * np.log(total) / (n * (1 + n)).sum(1, keepdims=True)
        return (np.log1p(n) + n * (x + t)).sum(1)

    own, kernel = entropy(graphs), np.full((len(graphs), len(graphs)), np.log(2))
    for row in range(1, len(graphs)):
        divergences = entropy(np.maximum(graphs[row], graphs[:row])) - (own[row] + own[:row]) / 2
        kernel[row, :row] = kernel[:row, row] = np.log(2) - divergences
    return kernel


def numpy_glrt(features, labels):
    """Leave-one-out log likelihood ratios of class 1 over class 0, at the published settings."""
    signals = 0.2 * (
        (features - features.mean(1, keepdims=True)) / features.std(1, ddof=1, keepdims=True)
    ).sum(2)
    residuals = np.empty((len(signals), 2))
    for row, label in np.ndindex(residuals.shape):
        weights = squareform(
            np.exp(-pdist(signals[(labels == label) & (np.arange(len(labels)) != row)].T, "sqeuclidean"))
        )
        basis = np.linalg.eigh(np.diag(weights.sum(1)) - weights)[1][:, :3]
        residuals[row, label] = signals[row] @ signals[row] - ((signals[row] @ basis) ** 2).sum()
    return signals.shape[1] / 2 * np.log(residuals[:, 0] / residuals[:, 1])


def masker_signals(paths, atlas):
    from nilearn.maskers import NiftiLabelsMasker

    masker = NiftiLabelsMasker(atlas, standardize=None, reports=False).fit(paths[0])
    return np.array([masker.transform(path) for path in paths])
