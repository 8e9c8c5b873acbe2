// The complex sums of w y over four contiguous parts of the N active elements.
// One thread makes the four sums of one pixel. They are laid out (part, frame, z, x); the other
// layouts are in aperture.cuh.

#include "aperture.cuh"

constexpr int PARTS = 4;

__global__ void quarters(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, float2* __restrict__ sums) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    const int count = active_count(pixel, weights, elements);
    const long long pixels = (long long)frames * rows * columns;
    float2 sum[PARTS] = {zero(), zero(), zero(), zero()};
    int filled = 0;
    for (int element = 0; element < elements; ++element) {
        const float weight = weights[pixel.weight(element)];
        const float2 signal = aperture[pixel.signal(element)];
        // Active element k lies in part floor(4 k / N). Constant indices keep the sums in registers.
#pragma unroll
        for (int part = 0; part < PARTS; ++part) {
            const bool inside = filled >= part * count && filled < (part + 1) * count;
            sum[part] = add_scaled(sum[part], inside ? weight : 0.0f, signal);
        }
        if (weight > 0.0f) filled += PARTS;
    }
#pragma unroll
    for (int part = 0; part < PARTS; ++part) sums[part * pixels + pixel.index] = sum[part];
}
