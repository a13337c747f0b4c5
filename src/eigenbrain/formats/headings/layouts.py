"""What tools and studies call the columns of their tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache


@cache
def _words(heading: str) -> str:
    """A heading in lower case, with one underscore between its words."""
    return re.sub(r"[^\w#]+|_+", "_", heading.casefold()).strip("_").replace("__", "_")


class Headings:
    """A family of headings. Its patterns are written in lower case, with underscores between words."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, heading: str) -> bool:
        return bool(self._pattern.fullmatch(_words(heading)))

    def among(self, header: Sequence[str]) -> list[int]:
        """The columns of a header that belong to this family."""
        return [column for column, heading in enumerate(header) if heading in self]


_CODE = r"(_?(id|no|nr|num|number|code|name|key|label))?s?"
_PERSON = rf"(src_)?(participant|subject|subj|sub|patient|pat|person|individual){_CODE}|id|(pt|r|e|i)id"

PERSON_IDS = Headings(_PERSON)
FAMILY_IDS = Headings(rf"(rel_)?(family|fam|twin_?pair){_CODE}", "fid")
IDS = Headings(_PERSON, rf"case{_CODE}", r"(scan|file|study|record|image|mri?)_?id")
ROW_NUMBERS = Headings("", r"unnamed_\d+(_\d+)?", r"x|#|n|no|nr|num|index|idx|level_0|row(_?\w+)?")
SESSIONS = Headings("scan_number", "ses", "session(_id)?", "run(_id)?", "visit", "timepoint")
#: Other columns that tell the scans of one person apart.
OCCASIONS = Headings(r"(\w+_)?(date|time|wave|event(name)?|viscode2?|visit|phase|task|condition|scan)(_\w+)?")

#: In a long table: the region's name, its number, its side, and what was measured.
REGION_NAMES = Headings(r"(region|roi|parcel|structure)(_?name)?", "structname", "label_name")
REGION_NUMBERS = Headings(r"(region|roi|parcel|label|seg|node)_?(id|index|number|no|value)", "label", "index")
HEMISPHERES = Headings("hemi", "hemisphere", "side")
FEATURE_NAMES = Headings("feature", "measure", "measurement", "statistic", "stat", "metric", "variable")

SUMMARIES = Headings(
    # FreeSurfer
    r"([lr]h_?)?(meanthickness|whitesurfarea|etiv|brainsegvol|cortexvol|maskvol|surfaceholes)\w*",
    r"([lr]h_?)?(cerebralwhitemattervol|corticalwhitemattervol|subcortgrayvol|supratentorialvol)\w*",
    # ENIGMA
    r"[lr]_?(thickness|surfarea)",
    # Any tool
    r"(aseg_|fs_)?(icv|e?tiv|tbv)(_?(vol|volume|mm3|cm3|cc|ml|bl))*",
    r"(\w+_)?(estimated_?)?(total_?)?intra_?cranial\w*",
    r"([lr]h_|left_|right_)?(total|global|whole)\w*",
    r"([lr]h_|left_|right_)?(mean|average|avg)(_?(cortical_)?(thickness|area|volume|suvr?|fa|md))?",
)
ABOUT_SUBJECTS = Headings(
    r"(\w+_)?(age|sex|gender|site|scanner|dx|diagnosis|diagnostic|handedness|education|fd|qc)(_\w+)?",
    r"(research_)?group|label|class|target|outcome|status|fold|split|cohort|batch|cent(er|re)",
    r"sdx|ao|durill|pt(gender|educat)|educ?|ses_score|bmi|weight|height|race|ethnicity|apoe\w*|euler\w*",
    r"(f|v|p|fs)?iq|(\w+_)?score",
)
CLINICAL_SCALES = Headings(
    r"(mmse|moca|cdr|adas|faq|ravlt|gds|ados|adi_r|srs|panss|updrs|hamd|hdrs|bdi|madrs|edss)\w*"
)
#: Structures that are rightly empty, tiny or huge beside their neighbours.
UNEVEN_STRUCTURES = Headings(
    r"\w*(vent(ricles?)?|hypointensities|vessel|choroid_plexus|chiasm|csf)(_(volume|vol|[lr]))?",
    r"\w*(cerebellum_cortex|cerebral_cortex|white_matter)(_(volume|vol|[lr]))?",
)
#: What FreeSurfer's segmentations of the whole head list beside the brain.
OUTSIDE_THE_BRAIN = Headings(r"(csf|head)_?extra_?cerebral", "air_?cavity", "skull", "eye_fluid")
ANATOMY = Headings(
    r"(\w+_)?(l|r|lh|rh|left|right)(_\w+)?",
    r"\w*(ventricle|hypointensities|chiasm|brain_?stem|vermis|pons|callosum|cerebell|cortex|gyrus)\w*",
    r"\w*(hippocamp|amygdala|thalam|caudate|putamen|pallid|accumbens|insula|cingul|cuneus)\w*",
    r"\w*(frontal|parietal|temporal|occipital)\w*",
    r"csf|cc_\w+",
)
_ENIGMA_VOLUMES = Headings("[lr](latvent|thal|caud|put|pal|hippo|amyg|accumb)")

#: The words with which headings end, and the measure that each stands for.
_MEASURES = {
    "thickness": "thickness",
    "thickavg": "thickness",
    "thicknessstd": "thicknessstd",
    "area": "area",
    "surfavg": "area",
    "volume": "volume",
    "vol": "volume",
    "meancurv": "meancurv",
    "gauscurv": "gauscurv",
    "foldind": "foldind",
    "curvind": "curvind",
}
_WITH_MEASURE = re.compile(rf"(.+?)[ _.]({'|'.join(_MEASURES)})", re.IGNORECASE)
_FREESURFER_CORNER = re.compile(r"(?:[lr]h\..+\.|Measure:)(\w+)", re.IGNORECASE)
_THICKNESS = Headings(r"(\w+_)?thick(ness|avg)?(_(mean|avg))?(_mm)?", r"thickness_(?!s(t?d|tdev)\b)\w+")
#: Between region and feature, in the tables that ``extract`` writes.
FEATURE_MARK = "__"
ABOUT_SUBJECT = "about the subject"


@dataclass(frozen=True)
class Key:
    """What a column measures. ``feature`` is None where the table does not say."""

    region: str
    feature: str | None = None


def is_thickness(name: str) -> bool:
    """Whether a feature or heading is a mean thickness, which cannot be 0."""
    return name in _THICKNESS


def freesurfer_measure(id_heading: str) -> str | None:
    """The measure that FreeSurfer writes above the IDs, as in ``lh.aparc.area`` or ``Measure:volume``."""
    corner = _FREESURFER_CORNER.fullmatch(id_heading)
    if corner is None:
        return None
    return corner[1].casefold()


def literal_key(heading: str, measure: str | None) -> Key:
    """A heading read only by what the table states: ``region__feature``, or FreeSurfer's ``measure``."""
    region, marked, feature = heading.rpartition(FEATURE_MARK)
    if marked:
        return Key(region, feature.casefold())
    if measure and heading.casefold().endswith(f"_{measure}"):
        return Key(heading[: -len(measure) - 1], measure)
    return Key(heading, measure)


def _key_by_ending(heading: str) -> Key | None:
    if heading in _ENIGMA_VOLUMES:
        return Key(heading, "volume")
    parts = _WITH_MEASURE.fullmatch(heading)
    if parts is None or _words(parts[1]).endswith("accumbens"):  # "Accumbens area" is a structure.
        return None
    return Key(parts[1], _MEASURES[parts[2].casefold()])


def recognised_keys(headings: Sequence[str], measure: str | None) -> list[Key]:
    """The region and feature of each heading, where most of them end in a measure.

    >>> recognised_keys(["lh cuneus volume", "lh cuneus thickness", "Left Putamen"], None)[1:]
    [Key(region='lh cuneus', feature='thickness'), Key(region='Left Putamen', feature='volume')]
    """
    literal = [literal_key(heading, measure) for heading in headings]
    by_ending = [_key_by_ending(heading) for heading in headings]
    features = [key.feature for key in by_ending if key]
    if 2 * len(features) <= len(headings) or any(FEATURE_MARK in heading for heading in headings):
        return literal
    keys = []
    for heading, key in zip(headings, by_ending):
        if key is None and "volume" in features and heading in ANATOMY:
            key = Key(heading, "volume")  # FreeSurfer's subcortical volumes go by their bare names.
        keys.append(key or Key(heading))
    return keys


def possible_regions(heading: str, measure: str | None) -> set[str]:
    """The regions that a heading could name, in lower case."""
    keys = (Key(heading), literal_key(heading, measure), _key_by_ending(heading))
    return {key.region.casefold() for key in keys if key}


def known_role(heading: str) -> str | None:
    """What a column is, if its name shows that it is no region."""
    if heading in ROW_NUMBERS and heading.casefold() not in ("x", "n"):  # One letter could name a region.
        return "row numbers"
    if heading in SUMMARIES:
        return "summaries"
    if heading.casefold() == "sub":  # The subiculum.
        return None
    if heading in IDS or heading in FAMILY_IDS:
        return "IDs"
    if heading in CLINICAL_SCALES or (heading in ABOUT_SUBJECTS and heading not in ANATOMY):
        return ABOUT_SUBJECT
    return None
