"""Other people's beamformers on the CPU.

Each adapter does its set-up and returns a call that gives (frame, z, x) envelope images, over the
whole aperture. What a peer leaves to its user, such as moving data to JAX, is not timed.
"""

import sys
from types import SimpleNamespace

import numpy as np

import ldgpu


def vbeam(data, grid):
    """IQ, compiled by JAX, with its post-processing off."""
    import jax
    import jax.numpy as jnp
    from spekk import Spec
    from vbeam.apodization import NoApodization
    from vbeam.beamformers import get_das_beamformer
    from vbeam.core import ElementGeometry, WaveData
    from vbeam.data_importers import SignalForPointSetup
    from vbeam.fastmath import backend_manager
    from vbeam.interpolation import FastInterpLinspace
    from vbeam.scan import linear_scan
    from vbeam.wavefront import PlaneWavefront, ReflectedWavefront, STAIWavefront

    backend_manager.active_backend = "jax"
    frames, transmits, elements, length = data.shape
    zeros, still = jnp.zeros(elements), jnp.zeros(transmits)
    probe = ElementGeometry(jnp.array(data.probe.positions), zeros, zeros)
    is_synthetic = isinstance(data.transmits, ldgpu.SyntheticAperture)
    axes = {
        "signal": ["frames"] * (frames > 1) + ["transmits", "receivers", "signal_time"],
        "receiver": ["receivers"],
        "point_position": ["points"],
        "wave_data": ["transmits"],
    }
    angles = still if is_synthetic else jnp.array(data.transmits.angles)
    setup = SignalForPointSetup(
        sender=probe if is_synthetic else ElementGeometry(jnp.zeros(3), 0.0, 0.0),
        point_position=None,
        receiver=probe,
        signal=jnp.array(data.samples if frames > 1 else data.samples[0]),
        transmitted_wavefront=STAIWavefront() if is_synthetic else PlaneWavefront(),
        reflected_wavefront=ReflectedWavefront(),
        speed_of_sound=data.sound_speed,
        wave_data=WaveData(azimuth=angles, elevation=still, t0=still),
        interpolate=FastInterpLinspace(data.start_time, 1 / data.sampling_frequency, length),
        modulation_frequency=data.demodulation_frequency,
        apodization=NoApodization(),
        spec=Spec(axes | ({"sender": ["transmits"]} if is_synthetic else {})),
        scan=linear_scan(jnp.array(grid.x), jnp.array(grid.z)),
    )
    plain = {"compensate_for_apodization_overlap": False, "log_compress": False}
    beamformer = get_das_beamformer(setup, **plain, scan_convert=False)
    order = [
        beamformer.output_spec.index_for(axis)
        for axis in ["frames", "height", "width"][frames == 1 :]
    ]
    compiled, arguments = jax.jit(beamformer), setup.data
    return lambda: np.abs(compiled(**arguments)).transpose(order).reshape(-1, *grid.shape)


def esdiva(data, grid):
    """RF, a frame at a time. It returns RF, whose magnitude is not the envelope."""
    from esdiva.beamforming.das import das_volume

    times = data.transmits.firing_times(data.probe, data.sound_speed)
    if isinstance(data.transmits, ldgpu.SyntheticAperture):
        kinds = [{"virtual_source_mm": 1e3 * place} for place in data.probe.positions]
    else:
        kinds = [{"angles_deg": angle} for angle in np.degrees(data.transmits.angles)]
    firing = zip(kinds, times, data.transmits.amplitudes(data.probe), strict=True)
    events = [kind | {"delays": delays, "apodization": on} for kind, delays, on in firing]
    clock = {"dt": 1 / data.sampling_frequency, "t0_per_event": data.start_times - times.max(1)}
    probe = SimpleNamespace(element_centers=data.probe.positions)
    volume = {"y_extent": [0, 1], "dy": 1}
    for name, axis, step in zip("zx", (grid.z, grid.x), grid.spacing, strict=True):
        volume[f"{name}_extent"] = [1e3 * axis[0], 1e3 * (axis[-1] + step / 2)]
        volume[f"d{name}"] = 1e3 * step
    options = {"c": data.sound_speed, "fnum": 1e-3, "rx_apodization": "rect"}
    return lambda: np.stack(
        [das_volume(rf, clock, events, probe, volume, **options)[0][:, 0].T for rf in data.samples]
    )


def ustb_minimum_variance(data, grid, subarray, half_kernel):
    """Its compiled core alone, on aperture data that ldgpu focused beforehand."""
    from ustb.postprocess.capon_minimum_variance import _capon_kernel

    aperture = ldgpu.focus(data, grid, f_number=0, device="cpu")[0].astype(complex)
    options = (np.ones(aperture.shape), half_kernel, float(subarray), 0.01, False, 0.16)
    return lambda: np.abs(_capon_kernel(aperture, *options))[None]


def ultraspy_minimum_variance(data, grid, subarray):
    """Its Capon beamformer, focusing included. It has no axial kernel, and adapts per transmit."""
    installed, sys.modules["cupy"] = sys.modules.get("cupy"), None  # or it insists on a GPU
    try:
        from ultraspy.beamformers.capon import Capon
        from ultraspy.scan import GridScan
    finally:
        sys.modules.update(cupy=installed) if installed else sys.modules.pop("cupy")

    transmits, elements = data.shape[1:3]
    positions = np.repeat(data.probe.positions.T[:, None], transmits, axis=1)
    beamformer = Capon(True, on_gpu=False, diagonal_loading_mode=True, l_prop=subarray / elements)
    setups = {
        "emitted_probe": positions,
        "received_probe": positions,
        "emitted_thetas": np.zeros((transmits, elements)),
        "received_thetas": np.zeros((transmits, elements)),
        "delays": data.transmits.firing_times(data.probe, data.sound_speed),
        "transmissions_idx": list(range(transmits)),
        "sampling_freq": data.sampling_frequency,
        "central_freq": data.demodulation_frequency,
        "t0": data.start_time,
        "sound_speed": data.sound_speed,
        "f_number": 1e-3,
    }
    for name, value in setups.items():
        beamformer.update_setup(name, value)
    scan = GridScan(grid.x, grid.z, on_gpu=False)
    return lambda: np.abs(beamformer.beamform(data.samples[0], scan)).T[None]


def histogram_loop(images, lesion, background):
    """gCNR as most scripts compute it: 256 equal-width bins, an image at a time."""

    def score(image):
        inside, outside = image[lesion], image[background]
        span = min(inside.min(), outside.min()), max(inside.max(), outside.max())
        f, g = (np.histogram(v, 256, span)[0] / len(v) for v in (inside, outside))
        return 1 - np.minimum(f, g).sum()

    return lambda: np.array([score(image) for image in images])
