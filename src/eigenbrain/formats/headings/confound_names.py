"""The names under which fMRIPrep, now and earlier, and other tools write nuisance signals."""

import re
from collections.abc import Sequence
from functools import lru_cache

from eigenbrain.formats.tables.table import name_key

MOTION = tuple(f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz")
DISPLACEMENT = "framewise_displacement"
SETTLING = "non_steady_state*"
#: Earlier names, without case and underscores, and today's.
_RENAMED = {
    r"(trans|rot)([xyz])": r"\1_\2",
    r"whitematter": "white_matter",
    r"globalsignal": "global_signal",
    r"framewisedisplacement|fd|fdpower": DISPLACEMENT,
    r"stddvars": "std_dvars",
    r"nonstddvars": "dvars",
    r"([at])compcor(\d+)": r"\1_comp_cor_\2",
    r"cosine(\d+)": r"cosine\1",
    r"nonsteadystateoutlier(\d+)": r"non_steady_state_outlier\1",
    r"aromaaggrcomp(\d+)": r"aroma_motion_\1",
}
_NUISANCE = re.compile(
    r"((trans|translation|rot|rotation|mot|motion|[tr])[xyz]|(motion|mov|movement|rp|realignment)(param)?\d*"
    r"|roll|pitch|yaw|framewisedisplacement|(mean|rel|abs)?(fd|rms|rmsd)(power|jenkinson)?|enorm|displacement"
    r"|.*dvars|global(signal)?|gs|csf|wm|whitematter|csfwm|[atcw]?compcor\d*|cosine\d+|aroma.*"
    r"|(nonsteadystate|motion)?outliers?\d*|censor(ed)?|scrub(bed|bing)?|spikes?\d*)"
    r"(derivative1|power2|dt|deriv)*"
)
#: Names that are motion only where their companions stand beside them.
_MOTION_SETS = ({"x", "y", "z"}, {"dx", "dy", "dz"}, {"ds", "dl", "dp"}, {f"mot{n}" for n in range(1, 7)})


def _bare(name: str) -> str:
    """A name without case, punctuation and a unit in brackets."""
    return re.sub(r"[(\[].*?[)\]]|[\W_]", "", name.casefold())


@lru_cache(maxsize=4096)
def _modern_name(name: str) -> str:
    bare = _bare(name)
    for earlier, modern in _RENAMED.items():
        match = re.fullmatch(earlier, bare)
        if match:
            return match.expand(modern)
    return name_key(name)


def modern_names(header: Sequence[str]) -> list[str]:
    """The columns of a confound table as today's fMRIPrep names them.

    >>> modern_names(["X", "RotX", "aCompCor00"])
    ['trans_x', 'rot_x', 'a_comp_cor_00']
    """
    names = [_modern_name(name) for name in header]
    if "rot_x" not in names:
        return names
    return [f"trans_{name}" if name in ("x", "y", "z") else name for name in names]


def nuisance_columns(header: Sequence[str]) -> set[int]:
    """The columns that are named like head motion, tissue signals or flags for outliers."""
    names = [_bare(name) for name in header]
    companions = {name for motion in _MOTION_SETS if motion <= set(names) for name in motion}
    return {column for column, name in enumerate(names) if name in companions or _NUISANCE.fullmatch(name)}
