// Short-lag spatial coherence, in two passes. One thread makes one pixel in each; the layouts are
// in aperture.cuh.
//
// The first finds each element's norm over the axial kernel. The second correlates 8 elements with
// their partners at 8 lags at a time, in registers: 23 loads feed 128 multiply-adds.

#include "aperture.cuh"

constexpr int SIDE = 8;
constexpr int PARTNERS = 2 * SIDE - 1;
constexpr float INACTIVE = -1.0f;

// norms (frame, z, element, x): one over the root of the energy in the kernel, or INACTIVE.
__global__ void slsc_norms(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, int half_kernel, float* __restrict__ norms) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    const int above = min(half_kernel, pixel.row), below = min(half_kernel, rows - 1 - pixel.row);
    for (int element = 0; element < elements; ++element) {
        float energy = 0.0f;
        for (int k = -above; k <= below; ++k)
            energy += squared(aperture[pixel.signal(k * elements + element)]);
        const float norm = energy > TINY ? rsqrtf(energy) : 0.0f;
        norms[pixel.signal(element)] = weights[pixel.weight(element)] > 0.0f ? norm : INACTIVE;
    }
}

// Load the norms of COUNT elements, zero where inactive. Returns a bit for each active one.
template <int COUNT>
__device__ inline unsigned load_norms(
    float (&loaded)[COUNT], const float* norms, const Pixel& pixel, int first, int elements) {
    unsigned active = 0;
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
        const float norm = first + i < elements ? norms[pixel.signal(first + i)] : INACTIVE;
        active |= (unsigned)(norm >= 0.0f) << i;
        loaded[i] = fmaxf(norm, 0.0f);
    }
    return active;
}

__global__ void __launch_bounds__(128) slsc(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, const float* __restrict__ norms, int lags, float fraction,
    int half_kernel, float* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    const int above = min(half_kernel, pixel.row), below = min(half_kernel, rows - 1 - pixel.row);
    const int count = active_count(pixel, weights, elements);
    const int limit = min(max(lags ? lags : (int)(count * fraction + 0.5f), 1), count - 1);

    float coherence = 0.0f;
    for (int lag = 1; lag <= limit; lag += SIDE) {
        float sums[SIDE] = {};
        int pairs[SIDE] = {};
        for (int first = 0; first + lag < elements; first += SIDE) {
            float own_norms[SIDE], partner_norms[PARTNERS];
            const unsigned own = load_norms(own_norms, norms, pixel, first, elements);
            if (!own) continue;
            const unsigned partners = load_norms(partner_norms, norms, pixel, first + lag, elements);
#pragma unroll
            for (int m = 0; m < SIDE; ++m) pairs[m] += __popc(own & (partners >> m));

            for (int k = -above; k <= below; ++k) {
                const auto unit = [&](int element, float norm) {
                    const long long at = pixel.signal(k * elements + min(element, elements - 1));
                    return add_scaled(zero(), norm, aperture[at]);
                };
                float2 others[PARTNERS];
#pragma unroll
                for (int i = 0; i < PARTNERS; ++i) others[i] = unit(first + lag + i, partner_norms[i]);
#pragma unroll
                for (int i = 0; i < SIDE; ++i) {
                    const float2 signal = unit(first + i, own_norms[i]);
#pragma unroll
                    for (int m = 0; m < SIDE; ++m)
                        sums[m] = fmaf(signal.x, others[i + m].x, fmaf(signal.y, others[i + m].y, sums[m]));
                }
            }
        }
#pragma unroll
        for (int m = 0; m < SIDE; ++m)
            if (lag + m <= limit) coherence += ratio(sums[m], pairs[m]);
    }
    image[pixel.index] = ratio(coherence, limit);
}
