// Minimum variance. The layouts are in aperture.cuh, but here one warp makes one pixel.
//
// Shared memory holds the lower triangle of the covariance R, which is factored as C C'. The
// steering vector and the mean subarray ride along as two more rows, which leaves them multiplied
// by inv(C): the output is then a quotient of dot products. A thread takes every 32nd diagonal
// while R is summed, and every 32nd row while it is factored.

#include "aperture.cuh"

constexpr int WARP = 32;
constexpr unsigned ALL = 0xffffffffu;

// sum + sign * a * conj(b)
__device__ inline float2 add_inner(float2 sum, float sign, float2 a, float2 b) {
    return add_product(sum, a, make_float2(sign * b.x, -sign * b.y));
}

__device__ inline float warp_sum(float value) {
    for (int step = WARP / 2; step; step /= 2) value += __shfl_xor_sync(ALL, value, step);
    return value;
}

__global__ void mv(
    const float2* __restrict__ aperture, const float* __restrict__ weights, int rows, int elements,
    int columns, int longest, float fraction, float loading, int half_kernel,
    float* __restrict__ image) {
    extern __shared__ float2 matrix[];
    float2* signals = matrix + (longest + 2) * (longest + 3) / 2;
    int* active = (int*)(signals + elements);
    const auto entry = [&](int i, int j) -> float2& { return matrix[i * (i + 1) / 2 + j]; };
    const long long line = blockIdx.x / columns;
    const int column = blockIdx.x % columns, row = line % rows, lane = threadIdx.x;

    int count = 0;
    float total_weight = 0.0f;
    for (int first = 0; first < elements; first += WARP) {
        const long long element = first + lane;
        const float weight =
            element < elements ? weights[((long long)row * elements + element) * columns + column] : 0.0f;
        const unsigned mask = __ballot_sync(ALL, weight > 0.0f);
        if (weight > 0.0f) active[count + __popc(mask & ((1u << lane) - 1))] = element;
        count += __popc(mask);
        total_weight += weight;
    }
    const int size = min(max((int)(count * fraction + 0.5f), 1), min(longest, count));
    const int subarrays = count - size + 1;
    for (int at = lane; at < (size + 2) * (size + 3) / 2; at += WARP) matrix[at] = zero();

    for (int k = -min(half_kernel, row); k <= min(half_kernel, rows - 1 - row); ++k) {
        __syncwarp();
        for (int i = lane; i < count; i += WARP)
            signals[i] = aperture[((line + k) * elements + active[i]) * columns + column];
        __syncwarp();
        for (int lag = lane; lag < size; lag += WARP) {
            float2 sum = zero(), mean = zero();
            for (int first = 0; first < subarrays; ++first) {
                sum = add_inner(sum, 1.0f, signals[first + lag], signals[first]);
                mean = add_scaled(mean, 1.0f / subarrays, signals[first + lag]);
            }
            if (k == 0) entry(size + 1, lag) = make_float2(mean.x, -mean.y);
            // Down a diagonal, one product leaves the sum over subarrays and one enters.
            for (int j = 0;; ++j) {
                entry(j + lag, j) = add_scaled(entry(j + lag, j), 1.0f, sum);
                if (j + lag + 1 == size) break;
                sum = add_inner(sum, 1.0f, signals[subarrays + j + lag], signals[subarrays + j]);
                sum = add_inner(sum, -1.0f, signals[j + lag], signals[j]);
            }
        }
    }
    __syncwarp();

    // Scale to a mean diagonal of 1, and add the loading.
    float trace = 0.0f;
    for (int i = lane; i < size; i += WARP) trace += entry(i, i).x;
    const float scale = ratio(size, warp_sum(trace));
    for (int i = lane; i < size; i += WARP) {
        for (int j = 0; j <= i; ++j) entry(i, j) = add_scaled(zero(), scale, entry(i, j));
        entry(i, i).x += loading;
        entry(size, i).x = 1.0f;
    }

    for (int j = 0; j < size; ++j) {
        __syncwarp();
        for (int i = j + lane; i < size + 2; i += WARP) {
            float2 rest = entry(i, j);
            for (int k = 0; k < j; ++k) rest = add_inner(rest, -1.0f, entry(i, k), entry(j, k));
            entry(i, j) = rest;
        }
        __syncwarp();
        const float inverse = rsqrtf(fmaxf(entry(j, j).x, 1e-6f));
        for (int i = j + 1 + lane; i < size + 2; i += WARP)
            entry(i, j) = add_scaled(zero(), inverse, entry(i, j));
    }
    __syncwarp();

    float2 signal = zero();
    float gain = 0.0f;
    for (int k = lane; k < size; k += WARP) {
        signal = add_inner(signal, 1.0f, entry(size + 1, k), entry(size, k));
        gain += squared(entry(size, k));
    }
    const float unit = ratio(warp_sum(total_weight), warp_sum(gain));
    signal = make_float2(warp_sum(signal.x), warp_sum(signal.y));
    if (lane == 0) image[blockIdx.x] = magnitude(add_scaled(zero(), unit, signal));
}
