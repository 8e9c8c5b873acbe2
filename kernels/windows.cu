// Adds short windows of echo to long traces.
//
// windows: (row, column, length). starts: (row, column), where each begins in its trace.
// traces: (row, all_columns, samples), of which the windows cover the last columns.
// One thread adds one number. No two windows share a trace, so nothing needs to be atomic.

__global__ void add_windows(float* __restrict__ traces, const float* __restrict__ windows,
                            const int* __restrict__ starts, int rows, int columns, int length,
                            int all_columns, int samples) {
    const long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    const long long pair = index / length;
    if (pair >= (long long)rows * columns) return;
    const long long sample = starts[pair] + index % length;
    if (sample < 0 || sample >= samples) return;
    const long long trace = pair / columns * all_columns + all_columns - columns + pair % columns;
    traces[trace * samples + sample] += windows[index];
}
