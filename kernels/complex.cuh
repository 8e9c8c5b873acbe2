// Complex numbers as float2, which is the layout of complex64.

__device__ inline float2 zero() { return make_float2(0.0f, 0.0f); }

__device__ inline float squared(float2 a) { return a.x * a.x + a.y * a.y; }

__device__ inline float magnitude(float2 a) { return sqrtf(squared(a)); }

// sum + weight * a
__device__ inline float2 add_scaled(float2 sum, float weight, float2 a) {
    return make_float2(fmaf(weight, a.x, sum.x), fmaf(weight, a.y, sum.y));
}

// sum + a * b, in four fused multiply-adds.
__device__ inline float2 add_product(float2 sum, float2 a, float2 b) {
    return make_float2(fmaf(a.x, b.x, fmaf(-a.y, b.y, sum.x)), fmaf(a.x, b.y, fmaf(a.y, b.x, sum.y)));
}

__device__ inline float2 product(float2 a, float2 b) { return add_product(zero(), a, b); }
