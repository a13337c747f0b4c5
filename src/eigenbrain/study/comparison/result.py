"""The result of ``compare``, and its tables and images."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array, divide
from eigenbrain.maps.volumes import file_stems, region_image
from eigenbrain.models.association import SIGNIFICANCE
from eigenbrain.options.comparison import Testing
from eigenbrain.options.declaration import declared
from eigenbrain.options.plan import Plan
from eigenbrain.study.comparison.run import Compared, Tests, edge_ends
from eigenbrain.study.comparison.text import is_significant, notes_of, verdict
from eigenbrain.study.design.design import Design
from eigenbrain.study.display import notebook_html
from eigenbrain.study.evaluation.result import frame_bytes, json_bytes
from eigenbrain.study.provenance import run_record

STATISTICS = "statistics.tsv"
COMPONENTS = "components.tsv"
NETWORKS = "networks.tsv"
SUMMARY = "comparison.json"
_COMPONENT_COLUMNS = ("input", "component", "connections", "regions", "mean_effect", "p_fwe")
#: Values by region, under the name of what they are.
RegionMaps = dict[str, Array]


@dataclass(frozen=True, repr=False)
class Comparison:
    """What ``compare`` returns. Printing it gives the verdict.

    Attributes
    ----------
    statistics : DataFrame
        A row for each feature of each input, with ``effect``, ``t``, ``p``, ``p_fdr`` and ``p_fwe``.
        A positive ``t`` means higher in the positive class, at later stages, or as the target rises.
    components : DataFrame or None
        For connectomes, a row for each connected set of the network-based statistic.
    networks : DataFrame or None
        For connectomes whose atlas names networks, a row for each network and each pair of them.
    images : dict of str to Nifti1Image
        For inputs with an atlas, the maps by name.
    summary : dict
        The content of ``comparison.json``.
    """

    compared: Compared

    @property
    def design(self) -> Design:
        """Who took part, with what outcome."""
        return self.compared.design

    def _test_columns(self, tests: Tests) -> dict[str, Array]:
        contrast = self.compared.contrast
        fit = tests.fit
        columns = {
            "effect": contrast.effects(fit),
            "t": fit.t,
            "p": tests.p,
            "p_fdr": tests.p_fdr,
            "p_fwe": tests.p_fwe,
        }
        return columns | contrast.details(fit) | {"persons": fit.n_persons}

    def _statistics_of(self, name: str) -> Any:
        measured = self.design.inputs[name]
        columns: dict[str, Any] = {"input": name, "region": "", "other_region": "", "feature": ""}
        columns |= dict(zip(measured.feature_headings, zip(*measured.feature_names())))
        table = pd.DataFrame(columns | self._test_columns(self.compared.features[name]))
        if self.compared.components:
            numbers = np.zeros(len(table), dtype=int)
            for number, component in enumerate(self.compared.components.get(name, []), 1):
                numbers[component.edges] = number
            table["component"] = numbers
        return table

    @cached_property
    def statistics(self) -> Any:
        """A DataFrame of every test."""
        return pd.concat(map(self._statistics_of, self.compared.features), ignore_index=True)

    def strongest(self, count: int = 10, input: str | None = None) -> Any:
        """The rows of ``statistics`` with the smallest p.

        Parameters
        ----------
        count : int
            How many.
        input : str, optional
            Only the rows of this input.

        Returns
        -------
        DataFrame
        """
        rows = self.statistics.dropna(subset="p")
        if input is not None:
            rows = rows[rows["input"] == input]
        by_size = rows.sort_values("effect", key=abs, ascending=False, kind="stable")
        return by_size.sort_values("p", kind="stable").head(count)

    @cached_property
    def components(self) -> Any:
        """A DataFrame of the network-based statistic, or None without connectomes."""
        if not self.compared.components:
            return None
        rows = []
        for name, components in self.compared.components.items():
            ends = self.design.inputs[name].feature_regions()
            effects = self.compared.contrast.effects(self.compared.features[name].fit)
            for number, component in enumerate(components, 1):
                edges = component.edges
                n_regions = len(np.unique(ends[edges]))
                rows.append((name, number, len(edges), n_regions, effects[edges].mean(), component.p_fwe))
        return pd.DataFrame(rows, columns=_COMPONENT_COLUMNS)

    def _networks_of(self, name: str) -> Any:
        pairs = self.compared.pairs[name]
        edges = self.compared.features[name]
        columns: dict[str, Any] = {"input": name}
        columns |= dict(zip(("network", "other_network"), zip(*pairs.names)))
        columns |= self._test_columns(self.compared.networks[name])
        columns["connections"] = pairs.count(~np.isnan(edges.fit.p))
        columns["connections_fdr"] = pairs.count(edges.p_fdr <= SIGNIFICANCE)
        columns["connections_fwe"] = pairs.count(edges.p_fwe <= SIGNIFICANCE)
        return pd.DataFrame(columns)

    @cached_property
    def networks(self) -> Any:
        """A DataFrame of the tests of mean connections, or None where no networks are named."""
        if not self.compared.networks:
            return None
        return pd.concat(map(self._networks_of, self.compared.networks), ignore_index=True)

    def region_maps(self, name: str) -> dict[str, RegionMaps]:
        """For each feature of an input, or for its connections as a whole, some values by region."""
        measured = self.design.inputs[name]
        tests = self.compared.features[name]
        contrast = self.compared.contrast
        effects = contrast.effects(tests.fit)
        passing = is_significant(self.compared, tests)
        ends = edge_ends(measured)
        if ends is not None:

            def totals(values: Array) -> Array:
                return np.bincount(ends.ravel(), values.repeat(2))

            means = divide(totals(np.nan_to_num(effects)), totals(~np.isnan(effects)), np.nan)
            return {"connections": {"effect": means, "significant": totals(passing)}}
        statistics = tests.fit.t if contrast.directions else tests.fit.f
        maps = {
            "effect": effects,
            contrast.statistic_name: statistics,
            "significant": np.where(passing, effects, np.nan),
        }
        features = measured.description.features
        return {
            feature: {kind: values[position :: len(features)] for kind, values in maps.items()}
            for position, feature in enumerate(features)
        }

    @cached_property
    def images(self) -> dict[str, Any]:
        """NIfTI images by name, for the inputs that have an atlas."""
        images = {}
        for name, measured in self.design.inputs.items():
            description = measured.description
            if description.atlas is None:
                continue
            for feature, maps in self.region_maps(name).items():
                for kind, values in maps.items():
                    images[name, feature, kind] = region_image(description.atlas, description.regions, values)
        return dict(zip(file_stems(map("_".join, images)), images.values()))

    @cached_property
    def notes(self) -> list[str]:
        """What reading found, and how repeats and gaps were handled."""
        return notes_of(self.compared)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of ``comparison.json``."""
        plan = self.design.plan
        names = [name for name, option in declared(Plan).items() if option.panel == "Outcome"]
        names += ["person", *declared(Testing)]
        options = {name: getattr(plan, name) for name in names if hasattr(plan, name)}
        if self.compared.components:
            options["edge_p"] = self.compared.edge_p
        counts = {
            name: {
                "tested": int((~np.isnan(tests.fit.p)).sum()),
                "fdr": int((tests.p_fdr <= SIGNIFICANCE).sum()),
                "fwe": int((tests.p_fwe <= SIGNIFICANCE).sum()) if plan.permutations else None,
            }
            for name, tests in self.compared.features.items()
        }
        found = {"effect": self.compared.contrast.effect_name, "inputs": counts, "verdict": self.verdict()}
        return self.design.outcome.summary() | found | run_record(self.design, "compare", options, self.notes)

    def verdict(self) -> list[str]:
        """The result in plain sentences."""
        return verdict(self.compared)

    def files(self) -> dict[str, bytes]:
        """The content of the tables, the images and ``comparison.json``, by file name."""
        from isal import igzip

        tables = {STATISTICS: self.statistics, COMPONENTS: self.components, NETWORKS: self.networks}
        files = {name: frame_bytes(table) for name, table in tables.items() if table is not None}
        for name, image in self.images.items():
            files[f"maps/{name}.nii.gz"] = igzip.compress(image.to_bytes(), mtime=0)
        return files | {SUMMARY: json_bytes(self.summary)}

    def __repr__(self) -> str:
        return "\n".join(self.verdict())

    def _repr_html_(self) -> str:
        return notebook_html(self.verdict(), self.strongest())
