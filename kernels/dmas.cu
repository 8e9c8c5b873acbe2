// Delay, multiply and sum: the sum over pairs of a a', with a = w y / sqrt(|w y|).
// One thread makes one pixel; the layouts are in aperture.cuh.
//
// Each root meets the sum of those before it, which takes one pass and cancels nothing.

#include "aperture.cuh"

__global__ void dmas(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, float2* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    float2 roots = zero(), pairs = zero();
    for (int element = 0; element < elements; ++element) {
        const float2 weighted =
            add_scaled(zero(), weights[pixel.weight(element)], aperture[pixel.signal(element)]);
        const float power = squared(weighted);
        const float2 root = add_scaled(zero(), power > TINY ? rsqrtf(sqrtf(power)) : 0.0f, weighted);
        pairs = add_product(pairs, root, roots);
        roots = add_scaled(roots, 1.0f, root);
    }
    image[pixel.index] = pairs;
}
