// Delay and sum: sum w y, before the envelope.
// One thread makes one pixel; the layouts are in aperture.cuh.

#include "aperture.cuh"

__global__ void das(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, float2* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    float2 sum = zero();
    for (int element = 0; element < elements; ++element)
        sum = add_scaled(sum, weights[pixel.weight(element)], aperture[pixel.signal(element)]);
    image[pixel.index] = sum;
}
