"""Small simulated inputs, and plain references, that many tests share."""

from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

from eigenbrain import Cohort, InputError
from eigenbrain.data.atlas import VoxelGrid
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Voxels
from eigenbrain.features.graphs import Graph
from eigenbrain.models.catalogue import MODELS
from eigenbrain.simulate import simulate_connectomes, simulate_regional

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
#: Every model name with every kind of input that it takes.
CASES = [
    (entry.name, kind)
    for entry in MODELS
    for kind in entry.estimator.takes
    if kind != "columns" and "classes" in entry.estimator.outcomes
]
NEURAL = ("chebnet", "gcn")
SAVABLE = [(name, kind) for name, kind in CASES if name not in NEURAL]


def quick_settings(name):
    """Settings that keep a test short. Skips the test if the model's extra is not installed."""
    if name not in NEURAL:
        return {}
    pytest.importorskip("eigenbrain.models.estimators.networks", exc_type=ImportError)
    return {"epochs": 3}


def random_graph(generator, size, density=0.4):
    upper = np.triu(generator.random((size, size)) < density, 1)
    return (upper | upper.T).astype(float)


def simulated(kind, subjects=30, effect=3.0, seed=0, classes=("control", "patient")):
    """``X`` and ``y`` of any kind of input."""
    if kind == "voxels":
        return simulated_scans(subjects, effect, seed, classes)
    if kind != "graphs":
        simulate = simulate_regional if kind == "regional" else simulate_connectomes
        cohort = simulate(subjects, 12, effect=effect, classes=classes, seed=seed)
        return cohort.data, cohort.labels
    generator, stages = np.random.default_rng(seed), np.arange(subjects) % len(classes)
    sizes = generator.integers(8, 15, subjects)
    graphs = [
        Graph(
            random_graph(generator, size, 0.25 + 0.1 * effect * stage),
            tuple(generator.choice(["a", "b"], size)),
        )
        for size, stage in zip(sizes, stages)
    ]
    return graphs, np.array(classes)[stages]


def simulated_scans(subjects, effect, seed, classes):
    """An input of 3D scans in a standard space, with 12 regions. Each stage lowers two of them further."""
    generator = np.random.default_rng(seed)
    stages = np.arange(subjects) % len(classes)
    regions = np.arange(12).reshape(2, 3, 2).repeat(3, 0).repeat(2, 1).repeat(3, 2).ravel()
    affine = np.diag([4.0, 4, 4, 1])
    affine[0, 3] = -10
    voxels = 1 + 0.1 * generator.normal(size=(subjects, 216))
    voxels += 0.03 * generator.normal(size=(subjects, 12))[:, regions]
    voxels[:, regions < 2] -= 0.03 * effect * stages[:, None]
    by_region = voxels[:, np.argsort(regions, kind="stable")].reshape(subjects, 12, -1)
    description = Description(
        "voxels",
        regions=tuple(f"r{region}" for region in range(12)),
        features=("mean", "sd"),
        grid=VoxelGrid(np.ones((6, 6, 6), dtype=bool), affine),
    )
    values = np.stack([by_region.mean(2), by_region.std(2)], axis=2)
    scans = Voxels(values=values, voxels=voxels.astype(np.float32), description=description)
    return scans, np.array(classes)[stages]


def cohort_of(X, columns):
    """A cohort of anything that ``simulated`` gives."""
    if not isinstance(X, Voxels):
        return Cohort.from_arrays(X, columns)
    return replace(Cohort.from_arrays({"images": X.values}, columns), inputs={"images": X})


def simulated_cohort(kind="regional", subjects=30, effect=3.0, seed=0, **columns):
    X, y = simulated(kind, subjects, effect, seed)
    return cohort_of(X, {"group": y} | columns)


def take(X, rows):
    if isinstance(X, Voxels):
        return X.take(np.array(rows))
    return [X[row] for row in rows] if isinstance(X, list) else X[list(rows)]


def plain_spectrum(adjacency):
    degrees = adjacency.sum(1)
    scale = np.diag([d**-0.5 if d else 0 for d in degrees])
    return np.linalg.eigvalsh(np.eye(len(degrees)) - scale @ adjacency @ scale)


def plain_entropy(adjacency, beta=10, count=1):
    """Bose-Einstein entropy by bracketing the chemical potential."""
    energies = plain_spectrum(adjacency)
    energies -= energies.min()

    def occupied(mu):
        return 1 / np.expm1(beta * (energies - mu))

    n = occupied(brentq(lambda mu: occupied(mu).sum() - count, -50 / beta, -1e-9, xtol=1e-15))
    return ((1 + n) * np.log1p(n) - n * np.log(n)).sum()


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def save_image(path, volume, affine=None):
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4) if affine is None else affine), path)
    return path


def read_tsv(path):
    return pd.read_csv(path, sep="\t", dtype={"participant_id": str}, keep_default_na=False)


def sheet(*ids, **columns):
    return {"participant_id": list(ids)} | columns


def refusal(participants=None, **options):
    """The message with which a cohort is refused."""
    with pytest.raises(InputError) as caught:
        Cohort.read(participants, **options)
    return str(caught.value)


def regional_files(folder, subjects=24, effect=3.0, ids=None, classes=("control", "patient"), **columns):
    """A sheet and a wide table on disk, as the first words of a command."""
    X, y = simulated("regional", subjects, effect, classes=classes)
    ids = ids or [f"s{n}" for n in range(subjects)]
    pd.DataFrame(sheet(*ids, group=y, **columns)).to_csv(folder / "people.csv", index=False)
    names = [f"r{region}__{feature}" for region in range(12) for feature in ("mean", "sd")]
    pd.DataFrame(X.reshape(subjects, -1), pd.Index(ids, name="participant_id"), names).to_csv(
        folder / "values.csv"
    )
    return [folder / "people.csv", "--regional", folder / "values.csv"]
