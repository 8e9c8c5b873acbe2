// What the methods' kernels share.
//
//   aperture  (frame, z, element, x), complex
//   weights   (z, element, x)
//   image     (frame, z, x)
//
// One thread makes one pixel of one frame. A warp lies along x, so every load is coalesced.

#include "complex.cuh"

// Squares below this count as zero, which keeps their reciprocal roots finite.
constexpr float TINY = 1e-36f;

struct Pixel {
    long long index;    // in the image
    long long signals;  // of its first element, in the aperture data
    long long weights;  // of its first element, in the weights
    int row, stride;
    bool exists;

    __device__ Pixel(int frames, int rows, int elements, int columns) {
        index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        const long long line = index / columns, column = index % columns;
        row = line % rows;
        stride = columns;
        signals = line * elements * columns + column;
        weights = (long long)row * elements * columns + column;
        exists = line < (long long)frames * rows;
    }

    __device__ long long signal(int element) const { return signals + (long long)element * stride; }
    __device__ long long weight(int element) const { return weights + (long long)element * stride; }
};

__device__ inline float ratio(float numerator, float denominator) {
    return denominator > TINY ? numerator / denominator : 0.0f;
}

__device__ inline int active_count(const Pixel& pixel, const float* weights, int elements) {
    int count = 0;
    for (int element = 0; element < elements; ++element) count += weights[pixel.weight(element)] > 0.0f;
    return count;
}
