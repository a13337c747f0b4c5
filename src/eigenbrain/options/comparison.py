"""What ``compare`` is to do, beside the outcome."""

from dataclasses import dataclass

from eigenbrain.options.declaration import Names, option

PERMUTATIONS = 5000
EDGE_P = 0.001


@dataclass(frozen=True, kw_only=True)
class Testing:
    """The options of ``compare``."""

    covariates: Names | None = option(
        "Columns, such as age and sex, to adjust for.", panel="Tests", metavar="A,B", type="names"
    )
    site: str | None = option(
        "Each subject's site or scanner, to adjust for; or none. Default: a column called site.",
        panel="Tests",
        metavar="COLUMN",
    )
    permutations: int = option(
        "Shuffles, for the family-wise p values.",
        panel="Tests",
        metavar="N",
        type="whole",
        default=PERMUTATIONS,
    )
    edge_p: float = option(
        "The network-based statistic joins the connections whose p is under this.",
        panel="Tests",
        metavar="P",
        type="number",
        default=EDGE_P,
    )
    seed: int = option("Sets the permutations.", panel="Tests", metavar="N", type="whole", default=0)
