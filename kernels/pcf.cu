// The standard deviation of the active elements' phases, with their cut at pi or at 0, whichever
// makes it less. One thread makes one pixel; the layouts are in aperture.cuh.

#include "aperture.cuh"

constexpr float PI = 3.14159265358979f;

// Welford's running mean and sum of squared deviations.
struct Moments {
    float mean = 0.0f, squares = 0.0f;

    __device__ void add(float value, float share) {
        const float deviation = value - mean;
        mean += deviation * share;
        squares += deviation * (value - mean);
    }
};

__global__ void phase_spread(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int frames, int rows,
    int elements, int columns, float* __restrict__ image) {
    const Pixel pixel(frames, rows, elements, columns);
    if (!pixel.exists) return;
    Moments plain, turned;
    float count = 0.0f;
    for (int element = 0; element < elements; ++element) {
        if (weights[pixel.weight(element)] <= 0.0f) continue;
        const float2 signal = aperture[pixel.signal(element)];
        // Adding zero turns -0 into 0, whose phase is 0 and not pi.
        const float phase = atan2f(signal.y + 0.0f, signal.x + 0.0f), share = 1.0f / ++count;
        plain.add(phase, share);
        turned.add(phase > 0.0f ? phase - PI : phase + PI, share);
    }
    image[pixel.index] = sqrtf(fmaxf(ratio(fminf(plain.squares, turned.squares), count), 0.0f));
}
