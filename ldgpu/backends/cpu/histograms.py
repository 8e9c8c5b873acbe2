"""Histograms of two regions of many images: gather, sort, then search for the bins' edges."""

import numpy as np

from ldgpu.backends.cpu.compiler import compiled
from ldgpu.backends.cpu.device import Cpu

_CHUNK_BYTES = 512 << 10  # stays in a core's cache from the gather to the search
_TASKS_PER_THREAD = 4


def histograms(
    images: np.ndarray,
    pixels: np.ndarray | None,
    lesion_size: int,
    bins: int,
    binning: str,
    edges: np.ndarray,
    ordered: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Bin two regions of each image.

    Args:
        images: (image, pixel), float32 or float64.
        pixels: int64 indices of the lesion's pixels, then of the background's. None says that
            the rows of `images` are those pixels already, with each region sorted.
        lesion_size: How many of them are the lesion's.
        bins: How many bins there are.
        binning: "equal-share" and "uniform" fill in `edges`, and "given" reads them.
        edges: (image, bins + 1) float64. A bin holds its lower edge; the outer bins are open.
        ordered: If given, (image, region pixel) receives each region's sorted values.

    Returns:
        How many pixels lie below each edge, as (image, region, bins + 1) int32, and the total
        variation distance (image,). That is NaN where a region holds a value that has no bin.
    """
    count, size = len(images), images.shape[1] if pixels is None else len(pixels)
    below, distance = np.empty((count, 2, bins + 1), np.int32), np.empty(count)
    step = max(1, count if pixels is None else _CHUNK_BYTES // (size * images.itemsize))
    rule = binning == "equal-share", binning == "uniform"

    def work(starts: range) -> None:
        scratch = np.empty((0 if pixels is None else step, size), images.dtype)
        for start in starts:
            rows = slice(start, start + step)
            values = images[rows]
            if pixels is not None:
                values = scratch[: len(values)] if ordered is None else ordered[rows]
                _gather(images[rows], pixels.view(np.uint64), values)
                values[:, :lesion_size].sort()
                values[:, lesion_size:].sort()
            _count(values, lesion_size, *rule, edges[rows], below[rows], distance[rows])

    cpu, starts = Cpu(), range(0, count, step)
    tasks = min(len(starts), cpu.workers * _TASKS_PER_THREAD)
    cpu.map(work, [starts[task::tasks] for task in range(tasks)])
    return below, distance


@compiled
def _gather(images: np.ndarray, pixels: np.ndarray, values: np.ndarray) -> None:
    for image in range(len(images)):
        source, target = images[image], values[image]
        for index in range(len(pixels)):
            target[index] = source[pixels[index]]  # unsigned, so there is no test for wrapping


@compiled
def _count(
    values: np.ndarray,
    n: int,
    equal_share: bool,
    uniform: bool,
    edges: np.ndarray,
    below: np.ndarray,
    distance: np.ndarray,
) -> None:
    m, bins = values.shape[1] - n, edges.shape[1] - 1
    whole, rest = divmod(4 * n * m, bins)
    for image in range(len(values)):
        lesion, background = values[image, :n], values[image, n:]
        low = np.float64(min(lesion[0], background[0]))
        high = np.float64(max(lesion[-1], background[-1]))
        has_nan = np.isnan(lesion[-1]) or np.isnan(background[-1])  # NaN sorts last
        if has_nan or (uniform and not np.isfinite(high - low)):
            distance[image] = np.nan
            continue
        if equal_share or uniform:
            edges[image, 0], edges[image, bins] = low, high
        below[image, 0, 0] = below[image, 1, 0] = total = 0
        for edge in range(1, bins + 1):
            if edge == bins:
                i, j = n, m
            elif equal_share:
                i, j = _split(lesion, background, edge * whole + (edge * rest + bins - 1) // bins)
                above = lesion[i] if i < n else np.inf
                edges[image, edge] = min(above, background[j]) if j < m else above
            else:
                if uniform:
                    edges[image, edge] = low + (high - low) * edge / bins
                i, j = _below(lesion, edges[image, edge]), _below(background, edges[image, edge])
            below[image, 0, edge], below[image, 1, edge] = i, j
            total += abs((i - below[image, 0, edge - 1]) * m - (j - below[image, 1, edge - 1]) * n)
        distance[image] = total / (2 * n * m)


@compiled
def _split(lesion: np.ndarray, background: np.ndarray, target: int) -> tuple[int, int]:
    """How many pixels of each sorted region have a pooled share F below target / (4 n m).

    A lesion pixel weighs m and a background pixel n. One search finds the value at which their
    running weight passes the target. It and its ties then go to the side that holds their middle.
    """
    n, m = len(lesion), len(background)
    weight = (target - 1) // 2
    low, high = 0, min(n, weight // m)
    while low < high:
        middle = (low + high) // 2
        partner = (weight - (middle + 1) * m) // n
        if partner < m and lesion[middle] >= background[partner]:
            high = middle
        else:
            low = middle + 1
    partner = (weight - low * m) // n
    from_lesion = low < n and (partner >= m or lesion[low] <= background[partner])
    value = np.float64(lesion[low] if from_lesion else background[partner])
    i, j = _below(lesion, value), _below(background, value)
    i_end, j_end = _end_of_ties(lesion, i, value), _end_of_ties(background, j, value)
    return (i, j) if (i + i_end) * m + (j + j_end) * n >= target else (i_end, j_end)


@compiled
def _below(ordered: np.ndarray, value: float) -> int:
    start, length = 0, len(ordered)
    while length > 1:
        half = length // 2
        start += half * (ordered[start + half - 1] < value)  # no branch to mispredict
        length -= half
    return start + (ordered[start] < value)


@compiled
def _end_of_ties(ordered: np.ndarray, start: int, value: float) -> int:
    step = 1
    while step:
        if start + step <= len(ordered) and ordered[start + step - 1] == value:
            start, step = start + step, 2 * step
        else:
            step //= 2
    return start
