// The coherence factor: the power of w y in the spatial frequencies -bins to bins, over
// sum w * sum w |y|^2. One thread makes one pixel; the layouts are in aperture.cuh.

#include "aperture.cuh"

__global__ void cf(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, int bins, float* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    float2 sum = zero();
    float total = 0.0f, energy = 0.0f;
    int count = 0;
    for (int element = 0; element < elements; ++element) {
        const float weight = weights[pixel.weight(element)];
        const float2 signal = aperture[pixel.signal(element)];
        sum = add_scaled(sum, weight, signal);
        total += weight;
        energy += weight * squared(signal);
        count += weight > 0.0f;
    }
    float power = squared(sum);
    // A cosine sum and a sine sum give the bins at plus and minus one frequency together.
    for (int frequency = 1; frequency <= min(bins, count / 2); ++frequency) {
        const float step = 2.0f * frequency / count;
        float2 even = zero(), odd = zero();
        for (int element = 0, rank = 0; element < elements; ++element) {
            const float weight = weights[pixel.weight(element)];
            const float2 signal = aperture[pixel.signal(element)];
            float sine, cosine;
            sincospif(rank * step, &sine, &cosine);
            even = add_scaled(even, weight * cosine, signal);
            odd = add_scaled(odd, weight * sine, signal);
            rank += weight > 0.0f;
        }
        power += (2 * frequency < count ? 2.0f : 1.0f) * (squared(even) + squared(odd));
    }
    image[pixel.index] = ratio(power, total * energy);
}
