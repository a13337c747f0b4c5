"""The atlases that go by name. nilearn downloads each once, and keeps it."""

import warnings
from dataclasses import dataclass
from typing import Any

from eigenbrain.errors import InputError

#: The names of ``ATLASES``, for messages.
ATLAS_NAMES = "schaefer100, schaefer200 and so on to schaefer1000, aal or harvard-oxford"


@dataclass(frozen=True, kw_only=True)
class KnownAtlas:
    """A call of one of nilearn's fetchers, and what it gives."""

    fetcher: str
    arguments: dict[str, Any]
    #: Its folder in nilearn's cache.
    folder: str
    space: str
    #: As a Methods text would put it after "The atlas was".
    in_words: str


def _schaefer(n_parcels: int, n_networks: int) -> KnownAtlas:
    return KnownAtlas(
        fetcher="fetch_atlas_schaefer_2018",
        arguments={"n_rois": n_parcels, "yeo_networks": n_networks, "resolution_mm": 2},
        folder="schaefer_2018",
        space="MNI152NLin6Asym",
        in_words=f"the {n_parcels} parcels in {n_networks} networks of Schaefer et al. 2018, at 2 mm",
    )


_SCHAEFER_SIZES = range(100, 1001, 100)
ATLASES = {
    **{f"schaefer{size}": _schaefer(size, 7) for size in _SCHAEFER_SIZES},
    **{f"schaefer{size}x17": _schaefer(size, 17) for size in _SCHAEFER_SIZES},
    "aal": KnownAtlas(
        fetcher="fetch_atlas_aal",
        arguments={"version": "SPM12"},
        folder="aal_SPM12",
        space="MNIColin27",
        in_words="the automated anatomical labelling of Tzourio-Mazoyer et al. 2002, for SPM12",
    ),
    "harvard-oxford": KnownAtlas(
        fetcher="fetch_atlas_harvard_oxford",
        arguments={"atlas_name": "cortl-maxprob-thr25-2mm"},
        folder="fsl",
        space="MNI152NLin6Asym",
        in_words=(
            "the Harvard-Oxford cortical atlas (Desikan et al. 2006) with its hemispheres apart, "
            "at 2 mm and a probability of 25%"
        ),
    ),
}


def fetch(name: str) -> Any:
    """The fetcher's result for one of ``ATLASES``."""
    from nilearn import datasets
    from requests import RequestException

    known = ATLASES[name]
    try:
        with warnings.catch_warnings(action="ignore"):  # Names and labels are checked once they are read.
            return getattr(datasets, known.fetcher)(**known.arguments, verbose=0)
    except Exception as error:  # A damaged cache raises every kind.
        cause = f"nilearn cannot load the atlas {name} from its cache ({str(error)[:200]})"
        if isinstance(error, RequestException):
            cause = f"The atlas {name} is not in nilearn's cache, and cannot be downloaded"
        remedy = (
            "Give its label image with `--atlas FILE`. Or use the name once on a machine with a network, "
            f"and copy ~/nilearn_data/{known.folder} from there to {datasets.get_data_dirs()[0]}."
        )
        raise InputError(cause, remedy) from None
