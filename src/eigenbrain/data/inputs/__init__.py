"""What was measured. An input carries its meaning, so that code asks it and does not test its kind."""

from eigenbrain.data.inputs.base import Input
from eigenbrain.data.inputs.columns import Columns
from eigenbrain.data.inputs.connectomes import Connectomes
from eigenbrain.data.inputs.graphs import Graphs
from eigenbrain.data.inputs.regional import Regional, Voxels

__all__ = ["Columns", "Connectomes", "Graphs", "Input", "Regional", "Voxels"]
