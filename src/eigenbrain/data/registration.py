"""How well a cohort's scans lie on their atlas, for a reader to judge by eye."""

from dataclasses import dataclass

from eigenbrain.arrays import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Registration:
    """The mean of all the scans that were read, and the one that is least like it. No model keeps this.

    Attributes
    ----------
    mean, worst : ndarray of shape (n_x, n_y, n_z)
        Magnitudes in a box around the atlas, where 1 is a scan's mean inside the atlas.
    affine : ndarray of shape (4, 4)
        From their indices to millimetres. The axes are x, y and z.
    worst_id : str
    worst_fit, usual_fit : float
        The correlation with the mean scan: that of the worst, and the median.
    n_scans : int
    """

    mean: Array
    worst: Array
    affine: Array
    worst_id: str
    worst_fit: float
    usual_fit: float
    n_scans: int
