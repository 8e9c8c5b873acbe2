// Delay, interpolate and sum over transmits.
//
//   traces    (frame / FRAMES, element, transmit, time, slot); see resample.cu
//   tables    (z, n, x) of (delay, cos, sin, weight); see tabulate.cu
//   aperture  (frame, z, element, x)
//
// One thread sums all transmits for one pixel, RECEIVERS elements and FRAMES frames, in registers.
// Each transmit's entry is loaded once for all of those, and the receive phase is applied once, at
// the end. A block is a compact patch of pixels, whose echoes share cache lines. Patches vary
// fastest in the grid, so the blocks in flight read the same few elements, which fit the L2 cache.
//
// Instances: focus<1, 4>, focus<1, 8>, focus<4, 2>, focus<4, 4>

#include "complex.cuh"

// Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits, at the speed of an
// addition. The conversion instructions are four times slower, and would limit the loop.
constexpr float ROUNDER = 12582912.0f;
constexpr int ROUNDER_BITS = 0x4B400000;

__device__ inline float2 between(float x0, float y0, float x1, float y1, float fraction) {
    return make_float2(fmaf(fraction, x1 - x0, x0), fmaf(fraction, y1 - y0, y0));
}

// Add one trace's echoes, turned by `phasor`. `early` is their position less half a sample.
template <int FRAMES>
__device__ inline void add_echoes(
    float2 (&sums)[FRAMES], const float4* __restrict__ trace, float early, float last, float2 phasor) {
    early = fminf(fmaxf(early, 0.0f), last);  // the guards of zeros answer for outside
    const float rounded = early + ROUNDER;
    const float fraction = early - (rounded - ROUNDER) + 0.5f;
    const int index = __float_as_int(rounded) - ROUNDER_BITS;
    if constexpr (FRAMES == 1) {
        const float4 taps = trace[index];
        sums[0] = add_product(sums[0], between(taps.x, taps.y, taps.z, taps.w, fraction), phasor);
    } else {
        constexpr int PAIRS = FRAMES / 2;
#pragma unroll
        for (int pair = 0; pair < PAIRS; ++pair) {
            const float4 a = trace[PAIRS * index + pair], b = trace[PAIRS * (index + 1) + pair];
            float2 &even = sums[2 * pair], &odd = sums[2 * pair + 1];
            even = add_product(even, between(a.x, a.y, b.x, b.y, fraction), phasor);
            odd = add_product(odd, between(a.z, a.w, b.z, b.w, fraction), phasor);
        }
    }
}

template <int FRAMES, int RECEIVERS>
__global__ void __launch_bounds__(256) focus(
    const float4* __restrict__ traces, const float4* __restrict__ transmit,
    const float4* __restrict__ receive, int rows, int columns, int elements, int transmits,
    int length, int first_frame, int frames, int first_transmit, int stop_transmit, int halo,
    int fold, float2* __restrict__ aperture) {
    const int across = (columns + blockDim.x - 1) / blockDim.x;
    const int column = blockIdx.x % across * blockDim.x + threadIdx.x;
    const int row = blockIdx.x / across * blockDim.y + threadIdx.y;
    if (row >= rows || column >= columns) return;
    const int first_element = blockIdx.y * RECEIVERS;
    const long long group = first_frame / FRAMES + blockIdx.z;
    const long long trace_size = (long long)length * (FRAMES == 1 ? 1 : FRAMES / 2);
    const auto at = [&](long long z, int count, int n) { return (z * count + n) * columns + column; };

    bool wanted = halo < 0;
    float early[RECEIVERS];
    const float4* channels[RECEIVERS];
    float2 sums[RECEIVERS][FRAMES] = {};
#pragma unroll
    for (int k = 0; k < RECEIVERS; ++k) {
        const int element = min(first_element + k, elements - 1);  // a short group repeats its last
        early[k] = receive[at(row, elements, element)].x - 0.5f;
        channels[k] = traces + (group * elements + element) * transmits * trace_size;
        for (int z = max(row - halo, 0); z <= min(row + halo, rows - 1) && !wanted; ++z)
            wanted = receive[at(z, elements, element)].w > 0.0f;
    }

    // Folded, receiver r has transmits 0 to r: all of the group share those up to its first.
    const auto add_transmit = [&](int t, int first_receiver) {
        const float4 entry = transmit[at(row, transmits, t)];
        if (entry.w == 0.0f) return;
#pragma unroll
        for (int k = 0; k < RECEIVERS; ++k)
            if (k >= first_receiver)
                add_echoes(sums[k], channels[k] + t * trace_size, early[k] + entry.x, length - 3.0f,
                           make_float2(entry.y, entry.z));
    };
    if (wanted) {
        const int shared = fold ? min(stop_transmit, first_element + 1) : stop_transmit;
        for (int t = first_transmit; t < shared; ++t) add_transmit(t, 0);
        for (int t = shared; t < min(stop_transmit, first_element + RECEIVERS); ++t)
            add_transmit(t, t - first_element);
    }

#pragma unroll
    for (int k = 0; k < RECEIVERS; ++k) {
        if (first_element + k >= elements) break;
        const float4 entry = receive[at(row, elements, first_element + k)];
#pragma unroll
        for (int slot = 0; slot < FRAMES; ++slot) {
            const long long frame = group * FRAMES + slot - first_frame;
            if (0 <= frame && frame < frames)
                aperture[at(frame * rows + row, elements, first_element + k)] =
                    product(sums[k][slot], make_float2(entry.y, entry.z));
        }
    }
}
