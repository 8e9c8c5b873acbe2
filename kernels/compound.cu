// Receive compounding: the sum of |sum w y| over n contiguous parts of the N active elements.
// One thread makes one pixel; the layouts are in aperture.cuh.

#include "aperture.cuh"

__global__ void compound(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, int parts, float* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    const int count = active_count(pixel, weights, elements);
    float2 sum = zero();
    float total = 0.0f;
    int filled = 0;
    for (int element = 0; element < elements; ++element) {
        const float weight = weights[pixel.weight(element)];
        sum = add_scaled(sum, weight, aperture[pixel.signal(element)]);
        // Active element k lies in part floor(k n / N), which ends when k n passes an N.
        if (weight > 0.0f && (filled += min(parts, count)) >= count) {
            total += magnitude(sum);
            sum = zero();
            filled -= count;
        }
    }
    image[pixel.index] = total;
}
