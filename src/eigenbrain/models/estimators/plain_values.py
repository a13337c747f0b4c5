"""What the baselines share: they read any input as one plain vector a subject."""

from typing import ClassVar

from eigenbrain.arrays import Kind
from eigenbrain.data.inputs import Input
from eigenbrain.models.members import Views
from eigenbrain.models.stages import StagedEstimator


class PlainValues(StagedEstimator):
    """Its one view holds regional values, connections, or a graph's counts of nodes, edges and labels."""

    takes: ClassVar[tuple[Kind, ...]] = ("regional", "connectomes", "graphs")

    def _input_views(self, measured: Input) -> Views:
        return {"values": measured.vectors()}
