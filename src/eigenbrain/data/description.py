"""What an input's numbers mean and how they were made. A model keeps this, and demands it of new subjects."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.levels import usual_spellings
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.storage.records import record

Scaling = Literal["atlas-mean", "reference", "none"]
#: Where a column comes from: the sheet, or a subject's region coverage, scan length, motion or set of inputs.
Origin = Literal["sheet", "coverage", "length", "motion", "inputs"]
#: Schaefer's names hold their network: 7Networks_LH_Vis_1, or in XCP-D's tables LH_Vis_1.
_SCHAEFER_NAME = re.compile(
    r"(?:^|Networks_|[\s.])[LR]H_"
    r"(Vis(?:Cent|Peri|ual[A-C]|[A-C])?|(?:SomMot|DorsAttn|SalVentAttn|SalVenAttn|Limbic|Cont|Default)[A-C]?"
    r"|TempPar|Aud|Language)_(?:\w+_)?\d+$"
)


@record("description")
class Description:
    """The meaning of one input. A field is None where it does not apply, or where the files did not say."""

    kind: Kind
    #: The regions; for sheet columns, their headings.
    regions: tuple[str, ...] = ()
    #: False where the regions are only numbered, by their place in the files.
    named: bool = True
    features: tuple[str, ...] = ()
    #: The headings of a table's columns that were set aside.
    not_regions: tuple[str, ...] = ()
    #: Regions x 3, in millimetres.
    coordinates: Array | None = None
    atlas: Atlas | None = None
    #: An atlas of vertices, in place of one of voxels.
    surface: SurfaceAtlas | None = None
    #: The name of the atlas, or of its file without the folder.
    atlas_name: str | None = None
    #: Networks by region name, as a name list gave them. ``networks`` has them in the regions' order.
    listed_networks: Mapping[str, str] | None = None
    #: The BIDS entities that chose the files, such as task-rest. Empty unless they came from --bids.
    entities: tuple[str, ...] = ()
    #: What intensities were divided by. A reference region comes with its mask, and its name as given.
    scaling: Scaling | None = None
    reference: Atlas | None = None
    reference_name: str | None = None
    #: Positions in ``Input.known`` that too many training subjects lacked, and that no model is shown.
    set_aside: tuple[int, ...] = ()
    #: Where 3D scans were sampled.
    grid: VoxelGrid | None = None
    #: One of ``CONNECTIVITIES``, where the matrices were made from series.
    connectivity: str | None = None
    cleaning: Cleaning | None = None
    #: One of ``MATRIX_KINDS``: what the matrices hold once read.
    matrices: str | None = None
    #: The diagonal with which files hold Fisher's z: "any", "not-one" or "never".
    z_diagonal: str | None = None
    #: Whether directed matrices were averaged with their transposes.
    symmetrised: bool = False
    #: The labels that the nodes of graphs have.
    node_labels: tuple[str, ...] = ()
    #: For each sheet column, its levels, or None where it is numeric.
    levels: tuple[tuple[str, ...] | None, ...] = ()
    origins: tuple[Origin, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one subject's values. Graphs have none."""
        n_regions = len(self.regions)
        return {
            "regional": (n_regions, len(self.features)),
            "voxels": (n_regions, len(self.features)),
            "connectomes": (n_regions, n_regions),
            "columns": (sum(self.widths),),
            "graphs": (),
        }[self.kind]

    @property
    def parcellation(self) -> Atlas | SurfaceAtlas | None:
        """The atlas, be it of voxels or of vertices."""
        return self.atlas or self.surface

    @property
    def networks(self) -> tuple[str, ...] | None:
        """Each region's network, or "" for a region in none. None where the atlas names no networks."""
        known = self.listed_networks
        if not known:
            matches = {region: _SCHAEFER_NAME.search(region) for region in self.regions}
            known = {region: match[1] for region, match in matches.items() if match}
        typed = np.array([known.get(region, "") for region in self.regions], dtype=object)
        networks = tuple(usual_spellings(typed))
        return networks if any(networks) else None

    @property
    def widths(self) -> tuple[int, ...]:
        """How many numbers each sheet column is encoded as."""
        return tuple(1 if levels is None else len(levels) for levels in self.levels)

    @property
    def relative_to(self) -> str | None:
        """What intensities were divided by, in words."""
        return {
            "atlas-mean": "the mean over the atlas",
            "reference": f"the mean over {self.reference_name}",
            "none": "nothing (values are as stored)",
            None: None,
        }[self.scaling]

    def without_voxels(self) -> Self:
        """The description of the regional part alone."""
        if self.kind != "voxels":
            return self
        return replace(self, kind="regional", grid=None)

    def as_read(self) -> Self:
        """What a reader makes of such values. Only an estimator fitted on bare arrays keeps Fisher's z."""
        if self.matrices != "fisher-z":
            return self
        return replace(self, matrices="correlation", z_diagonal="not-one")
