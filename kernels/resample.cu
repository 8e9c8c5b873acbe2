// Stored samples to baseband traces, by a polyphase filter.
//
//   samples  (frame, transmit, element, time)
//   traces   (frame / FRAMES, element, transmit, time, slot), complex
//
// With FRAMES = 4 the slots are four frames. With FRAMES = 1 they are a sample and the one after
// it. Either way, focusing reads 16 bytes at a time.
//
// A block stages the inputs of a stretch of one trace in shared memory, without their DC level and
// scaled. One thread then filters one output time, for each frame in turn. A long filter is
// applied taps_at_once taps at a time, so that the staged inputs always fit.
//
// Instances: resample<short, 1>, resample<float, 1>, resample<double, 1>
// Instances: resample<float2, 1>, resample<double2, 1>
// Instances: resample<short, 4>, resample<float, 4>, resample<double, 4>
// Instances: resample<float2, 4>, resample<double2, 4>

#include "complex.cuh"

// A real sample counts as both parts, so that the taps' two parts make it analytic.
template <typename Real>
__device__ inline float2 centred(Real sample, double offset, double scale) {
    const float value = (float)((sample - offset) * scale);
    return make_float2(value, value);
}

__device__ inline float2 centred(float2 sample, double, double scale) {
    return make_float2(sample.x * (float)scale, sample.y * (float)scale);
}

__device__ inline float2 centred(double2 sample, double, double scale) {
    return make_float2((float)(sample.x * scale), (float)(sample.y * scale));
}

template <typename Sample, int FRAMES>
__global__ void resample(
    const Sample* __restrict__ samples, const double* __restrict__ offsets,
    const double* __restrict__ scales, const int* __restrict__ starts,
    const int* __restrict__ phases, const float2* __restrict__ taps,
    const float2* __restrict__ mixers, int frames, int transmits, int elements, int inputs,
    int outputs, int tap_count, int taps_at_once, int guard, int fold,
    float2* __restrict__ traces) {
    extern __shared__ float2 staged[];

    const int element = blockIdx.x / transmits, transmit = blockIdx.x % transmits;
    if (fold && transmit > element) return;
    const int length = outputs + 2 * guard;
    const int time = blockIdx.y * blockDim.x + threadIdx.x, output = time - guard;
    const bool inside = 0 <= output && output < outputs;
    const int block_start = (int)(blockIdx.y * blockDim.x) - guard;
    const int first = starts[min(max(block_start, 0), outputs - 1)];
    const int last = starts[min(max(block_start + (int)blockDim.x - 1, 0), outputs - 1)];

    float2 results[FRAMES];
#pragma unroll
    for (int slot = 0; slot < FRAMES; ++slot) {
        const long long frame = blockIdx.z * FRAMES + slot;
        results[slot] = zero();
        if (frame >= frames) continue;
        const long long own = (frame * transmits + transmit) * elements + element;
        const long long twin = (frame * transmits + element) * elements + transmit;
        float2 sum = zero();
        for (int done = 0; done < tap_count; done += taps_at_once) {
            const int count = min(taps_at_once, tap_count - done);
            __syncthreads();
            for (int at = threadIdx.x; at < last - first + count; at += blockDim.x) {
                const int input = first + done + at;
                float2 value = zero();
                if (0 <= input && input < inputs) {
                    const double scale = scales[frame];
                    value = centred(samples[own * inputs + input], offsets[own], scale);
                    if (fold && twin != own) {
                        const Sample other = samples[twin * inputs + input];
                        value = add_scaled(value, 1.0f, centred(other, offsets[twin], scale));
                    }
                }
                staged[at] = value;
            }
            __syncthreads();
            if (!inside) continue;
            const float2* weights = taps + (long long)phases[output] * tap_count + done;
            const float2* window = staged + (starts[output] - first);
            for (int tap = 0; tap < count; ++tap) {
                sum.x = fmaf(weights[tap].x, window[tap].x, sum.x);
                sum.y = fmaf(weights[tap].y, window[tap].y, sum.y);
            }
        }
        if (inside) results[slot] = product(sum, mixers[output]);
    }

    if (time >= length) return;
    const long long at = ((long long)blockIdx.z * gridDim.x + blockIdx.x) * length + time;
    if constexpr (FRAMES == 1) {
        traces[2 * at] = results[0];
        // The first time is a guard, so its zero also completes the last time.
        traces[2 * (time ? at : at + length) - 1] = results[0];
    } else {
#pragma unroll
        for (int slot = 0; slot < FRAMES; slot += 2) {
            const float2 a = results[slot], b = results[slot + 1];
            *(float4*)(traces + FRAMES * at + slot) = make_float4(a.x, a.y, b.x, b.y);
        }
    }
}
