// The one-way responses of elements to scatterers, as ldgpu.backends.responses.Rays defines them.
//
// table: (comb, row, column, real or imaginary, COMB). turns, losses: (comb, COMB).
// Each field of the rays: (element, strip, scatterer). result: (frequency, element, scatterer).
// One thread forms one element's response to one scatterer, at the frequencies of the comb
// blockIdx.y. Neighbouring threads hold neighbouring scatterers, so their stores coalesce.

#include "complex.cuh"

constexpr int COMB = 16;

struct Place {
    float down, across, row_step, column_step, gain_step;
};

// One part of the table's bilinear value (x), and its change across a strip (y).
__device__ inline float2 look_up(const float* corner, int stride, Place place) {
    const float above = corner[0], below = corner[stride];
    const float rise_above = corner[2 * COMB] - above;
    const float twist = corner[stride + 2 * COMB] - below - rise_above;
    const float per_row = below - above + place.across * twist;
    const float per_column = rise_above + place.down * twist;
    const float value = above + place.across * rise_above + place.down * per_row;
    return make_float2(value, place.row_step * per_row + place.column_step * per_column +
                                  place.gain_step * value);
}

__global__ void responses(float2* __restrict__ result, const float* __restrict__ table,
                          const float* __restrict__ turns, const float* __restrict__ losses,
                          const float* __restrict__ ray_row, const float* __restrict__ ray_column,
                          const float* __restrict__ path, const float* __restrict__ spread,
                          const float* __restrict__ gain, const float* __restrict__ row_step,
                          const float* __restrict__ column_step,
                          const float* __restrict__ gain_step, const float2* __restrict__ roots,
                          int elements, int strips, int scatterers, int rows, int columns) {
    const long long pairs = (long long)elements * scatterers;
    const long long pair = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (pair >= pairs) return;
    const long long element = pair / scatterers, scatterer = pair % scatterers;
    const int comb = blockIdx.y, stride = columns * 2 * COMB;

    for (int lane = 0; lane < COMB; ++lane) {
        const int frequency = comb * COMB + lane;
        const float half_turns = 2.0f * turns[frequency];
        float2 sum = zero();
        for (int strip = 0; strip < strips; ++strip) {
            const long long ray = (element * strips + strip) * scatterers + scatterer;
            const int row = min(max((int)ray_row[ray], 0), rows - 2);
            const int column = min(max((int)ray_column[ray], 0), columns - 2);
            const Place place = {ray_row[ray] - row, ray_column[ray] - column, row_step[ray],
                                 column_step[ray], gain_step[ray]};
            const float* corner =
                table + ((long long)comb * rows + row) * stride + column * 2 * COMB + lane;
            const float2 real = look_up(corner, stride, place);
            const float2 imag = look_up(corner + COMB, stride, place);

            float sine, cosine;
            sincospif(half_turns * spread[ray], &sine, &cosine);
            const float inverse = 1.0f / (3.14159265f * half_turns * spread[ray]);
            const float sinc = sine * inverse, bessel = (sinc - cosine) * inverse;
            const float2 strip_mean =
                make_float2(real.x * sinc + imag.y * bessel, imag.x * sinc - real.y * bessel);

            sincospif(half_turns * path[ray], &sine, &cosine);
            const float weight = gain[ray] * __expf(-losses[frequency] * path[ray]);
            sum = add_product(sum, strip_mean, make_float2(weight * cosine, -weight * sine));
        }
        result[frequency * pairs + pair] = product(sum, roots[scatterer]);
    }
}
