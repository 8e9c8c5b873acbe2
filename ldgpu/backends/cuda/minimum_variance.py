"""Launching ``kernels/mv.cu``."""

from ldgpu.backends.cuda.per_pixel import new_images
from ldgpu.backends.cuda.runtime import launch, shared_memory_limit
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError

_WARP = 32


def mv(
    aperture: Array, weights: Array, longest: int, fraction: float, loading: float, half_kernel: int
) -> Array:
    """Minimum variance with subarrays of `fraction` of the active elements, up to `longest`."""
    shared_bytes = 8 * ((longest + 2) * (longest + 3) // 2) + 12 * aperture.shape[2]
    if shared_bytes > (limit := shared_memory_limit()):
        raise InputError(
            f"Subarrays of {longest} elements need {shared_bytes / 1024:.0f} KB of shared memory, "
            f'and this GPU has {limit >> 10} KB. Choose shorter ones, or the device "cpu".'
        )
    images = new_images(aperture)
    options = (*aperture.shape[1:], longest, fraction, loading, half_kernel, images)
    grid = (images.size,)
    launch("mv.cu", "mv", grid, (_WARP,), aperture, weights, *options, shared_bytes=shared_bytes)
    return images
