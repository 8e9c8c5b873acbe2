// A table entry for the rank of each pixel in its image.
//
// Layout: values, ordered and result are (image, size), and ordered holds each image sorted.
// One thread finds how many of its image's values lie below its own, and how many up to it.

// Instances: look_up_ranks<float>, look_up_ranks<double>

#include "ordering.cuh"

template <typename Value>
__global__ void look_up_ranks(const Value* values, const Value* ordered, const float* table,
                              float* result, long long total, int size) {
    const long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= total) return;
    const Value* row = ordered + index / size * size;
    const auto key = key_of(values[index]);
    const int below = partition_point(size, [=](int i) { return key_of(row[i]) < key; });
    const int up_to = partition_point(size, [=](int i) { return key_of(row[i]) <= key; });
    result[index] = table[(long long)below + up_to];
}
