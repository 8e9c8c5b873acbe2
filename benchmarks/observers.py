"""One point on the RF observer's curve, found exactly and by sampling with conjugate gradients.

Both functions start from nothing but the maps and the pulse, so set-up counts.
"""

from ldgpu.observers.exact import exact_performance
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.performance import Performance
from ldgpu.observers.sampling import sampled_performance
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import LesionTask

PAIRS = 6400
SPICULE_HEIGHT = 5.083e-6  # metres; where the RF observer gets 80% correct


def _problem() -> tuple[VarianceMaps, ImagingSystem]:
    return LesionTask("spiculation").maps_at(SPICULE_HEIGHT), ImagingSystem.gaussian()


def exact_point() -> Performance:
    """From the eigenvalues of the two classes' covariances."""
    return exact_performance(*_problem())


def sampled_point(pairs: int = PAIRS, device: str = "cpu") -> Performance:
    """From `pairs` frames of each class. The work is proportional to `pairs`."""
    return sampled_performance(*_problem(), "rf", pairs=pairs, device=device)
