"""What ``extract`` writes beside the features."""

from dataclasses import dataclass

from eigenbrain.options.declaration import Names, option

MEASURES = ("entropy", "energy", "chemical_potential", "strength")


@dataclass(frozen=True, kw_only=True)
class Measuring:
    """The options of ``extract``."""

    measures: Names | None = option(
        f"Also write these measures of each graph and its regions: {', '.join(MEASURES)}; or all.",
        panel="Measures",
        metavar="A,B",
        type="names",
    )
