// Path lengths to the entries that focusing reads: (delay in samples, cos, sin, weight).
//
// All tables are (z, n, x), n being transmits or elements. One thread makes one entry. This is
// where every sine and cosine of the focusing is taken, from a phase reduced in double precision.

__global__ void tabulate(
    const double* __restrict__ paths, const float* __restrict__ weights, double samples_per_metre,
    double turns_per_sample, const double* __restrict__ offsets, const double* __restrict__ turns,
    int weighted, int count, int columns, long long size, float4* __restrict__ entries) {
    const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= size) return;
    const int index = at / columns % count;
    const double delay = paths[at] * samples_per_metre + offsets[index];
    const double turn = delay * turns_per_sample + turns[index];
    float sine, cosine;
    sincospif(2.0f * (float)(turn - rint(turn)), &sine, &cosine);
    const float weight = weights[at], gain = weighted ? weight : 1.0f;
    entries[at] = make_float4((float)delay, gain * cosine, gain * sine, weight);
}
