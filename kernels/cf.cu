// The coherence factor |sum w y|^2 / (sum w * sum w |y|^2), times |sum w y| unless bare.
// One thread makes one pixel; the layouts are in aperture.cuh.

#include "aperture.cuh"

__global__ void cf(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, int bare, float* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    float2 sum = zero();
    float total = 0.0f, energy = 0.0f;
    for (int element = 0; element < elements; ++element) {
        const float weight = weights[pixel.weight(element)];
        const float2 signal = aperture[pixel.signal(element)];
        sum = add_scaled(sum, weight, signal);
        total += weight;
        energy += weight * squared(signal);
    }
    image[pixel.index] = ratio(squared(sum), total * energy) * (bare ? 1.0f : magnitude(sum));
}
