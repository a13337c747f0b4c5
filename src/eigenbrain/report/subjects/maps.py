"""A subject's deviations from the norms, as pictures and a table. What subjects share is made once."""

from base64 import b64encode
from dataclasses import dataclass, replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.maps.norms import measure_names
from eigenbrain.report.plots.slices import COARSE, Slices, region_slices
from eigenbrain.report.predictions import norms_sentence
from eigenbrain.report.tables import Table
from eigenbrain.study.prediction.deviations import deviation_titles, layout_of
from eigenbrain.study.prediction.result import Prediction

#: Colours and bars stop at this z-score.
LIMIT = 4
#: 5% of a control's regions lie past this z-score.
UNUSUAL = 1.96
_N_STRONGEST = 10
#: A bar's height for one standard deviation, in the units of its picture.
_BAR_UNIT = 10


@dataclass(frozen=True, kw_only=True)
class Picture:
    """One measure of every region: a brain ``image`` where there is an atlas, and otherwise ``bars``."""

    title: str
    image: str = ""
    #: SVG paths of the usual, the low and the high regions.
    bars: tuple[str, ...] = ()
    n_bars: int = 0
    #: The names of the first and the last region.
    span: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SubjectMap:
    """What a page shows of one input."""

    heading: str
    sentences: list[str]
    pictures: list[Picture]
    levels: list[str]
    strongest: Table


def _bars(z: Array) -> tuple[str, ...]:
    heights = np.rint(-_BAR_UNIT * z.clip(-LIMIT, LIMIT)).astype(int).tolist()
    kinds = (np.abs(z) <= UNUSUAL, z < -UNUSUAL, z > UNUSUAL)
    return tuple(
        "".join(f"M{bar} 0V{heights[bar]}" for bar in np.flatnonzero(kind).tolist()) for kind in kinds
    )


def _slices(prediction: Prediction, trained: Description) -> Slices | None:
    """In the model's atlas; or, for a model of a plain table, in one that the new subjects came with."""
    if trained.atlas is None and len(prediction.model.imaging) == 1:
        [given] = prediction.inputs.values()
        atlas = given.description.atlas
        if atlas and set(trained.regions) <= set(atlas.names):
            trained = replace(trained, atlas=atlas)
    return region_slices(trained, COARSE)


def _signed(value: float) -> str:
    if np.isnan(value):
        return "-"
    return f"{value:+.1f}"


class MapMaker:
    """Draws one input's deviations, for one subject after another."""

    def __init__(self, prediction: Prediction, name: str) -> None:
        self.prediction = prediction
        self.name = name
        self.deviations = prediction.maps[name]
        self.layout = layout_of(prediction.model, name)
        self.titles = deviation_titles(self.layout)
        self.regions = np.array(self.layout.region_titles)
        self.slices = _slices(prediction, self.layout.description)

    def _picture(self, measure: str, z: Array) -> Picture:
        title = measure if len(self.titles.T) > 1 else ""
        if self.slices is None:
            is_known = ~np.isnan(z)
            span = tuple(self.regions[is_known][[0, -1]])
            return Picture(title=title, bars=_bars(z[is_known]), n_bars=int(is_known.sum()), span=span)
        from eigenbrain.report.plots.brain import brain_png  # Matplotlib is slow to import.

        return Picture(title=title, image=b64encode(brain_png(self.slices, z, limit=LIMIT)).decode())

    def _strongest(self, z: Array, graph_z: Array) -> Table:
        order = np.argsort(-np.abs(z), axis=None, kind="stable")[:_N_STRONGEST]
        rows = [
            [self.titles.flat[place], _signed(z.flat[place]), _signed(graph_z.flat[place])]
            for place in order
            if not np.isnan(z.flat[place])
        ]
        return Table(["Strongest deviations", "z", "Graph z"], rows)

    def of_row(self, row: int) -> SubjectMap | None:
        """None for a subject who lacks this input."""
        z = self.deviations.z[row]
        n_known = np.count_nonzero(~np.isnan(z))
        if not n_known:
            return None
        expected = f"about {n_known / 40:.0f}" if n_known >= 40 else "fewer than 1"
        counts = (
            f"Of {n_known} values, {(z < -UNUSUAL).sum()} lie below −{UNUSUAL} and {(z > UNUSUAL).sum()} "
            f"above +{UNUSUAL}; by chance, {expected} would on each side."
        )
        model = self.prediction.model
        measures = zip(measure_names(self.layout), z.T)
        return SubjectMap(
            heading=self.name if len(model.imaging) > 1 else "",
            sentences=[norms_sentence(model, self.layout, self.name, self.prediction.terms[row]), counts],
            pictures=[self._picture(name, values) for name, values in measures if not np.isnan(values).all()],
            levels=[f"{level + 0:.3g}" for level in self.slices.levels] if self.slices else [],
            strongest=self._strongest(z, self.deviations.graph_z[row]),
        )
