"""What can be known of the GPU's speed without one: its loads, transfers and waits."""

import re
from dataclasses import replace

import numpy as np
import pytest

import ldgpu
from ldgpu.backends.selection import use_device
from ldgpu.beamforming.beamformer import Job
from ldgpu.beamforming.methods.catalogue import FIVE
from ldgpu.beamforming.options import Focusing
from ldgpu.core.lazy import LazyFrames
from tests import echoes
from tests.kernels.compilation import compiled


@pytest.mark.parametrize("instance", ["focus<1, 8>", "focus<4, 4>"])
def test_focusing_loads_16_bytes_at_a_time_and_takes_no_root_or_sine(instance):
    ptx = compiled("focus.cu", instance, "sm_90").ptx
    assert len(re.findall(r"ld\.global\S*\.v4\.", ptx)) > len(re.findall(r"ld\.global", ptx)) / 2
    assert not re.search(r"\b(r?sqrt|sin|cos)\.|cvt\.r\wi\.", ptx)


def test_more_frames_in_a_batch_add_no_transfer_and_no_wait(emulated):
    def traffic(frames):
        data = echoes.speckle(echoes.probe(4), frames=frames, count=3)
        with use_device("cuda") as device:
            data = replace(data, samples=device.asarray(data.samples))
        emulated.counters.reset()
        images = ldgpu.beamform(data, echoes.grid(4, 4), FIVE)
        counters = emulated.counters
        return type(images["das"]), counters.uploads, counters.downloads, counters.synchronizations

    assert traffic(4) == traffic(24)
    assert traffic(4)[2:] == (1, 2)  # it waits for the traces' peaks, and for the end


@pytest.mark.parametrize(("elements", "samples"), [(128, 384), (256, 8192)])
def test_the_plan_for_a_long_large_recording_fits_a_card_of_8_gb(emulated, elements, samples):
    emulated.set_free_memory(7 << 30)
    frames = LazyFrames((1000, elements, elements, samples), np.dtype(np.int16), read=None)
    data = ldgpu.ChannelData(
        frames, echoes.probe(elements), ldgpu.SyntheticAperture(), sampling_frequency=20e6
    )
    with use_device("cuda") as device:
        plan = Job(data, None, FIVE, Focusing(), device).focuser
    longest = max(len(band.outputs) for band in plan.bands)
    per_frame = elements**2 * (16 * (longest + 64) + 2 * 2 * samples)
    rows = max(stretch.size for band in plan.bands for stretch in band.rows)
    tile = rows * plan.columns[0].size * elements * (2 * 64 + 12 * min(plan.batch_size, 8))
    assert plan.batch_size * per_frame + tile < 7 << 30
