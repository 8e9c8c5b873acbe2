// Kernels that test the harness: sound ones, and ones with a planted fault.

// Instances: gather<float>, gather<float2>, gather<float4>
template <class T>
__global__ void gather(const float* in, T* out, int from, int to) {
    out[threadIdx.x + to] = reinterpret_cast<const T*>(in + from)[threadIdx.x];
}

// Thread i reads what thread `i + step` staged.
__global__ void __launch_bounds__(256) neighbour(const float* in, float* out, int step, int wait) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = 0;
    __syncthreads();
    staged[threadIdx.x] = in[threadIdx.x];
    if (wait) __syncthreads();
    out[threadIdx.x] = staged[min(max(int(threadIdx.x) + step, 0), int(blockDim.x) - 1)];
}

// Only the first `filled` blocks initialise their table.
__global__ void lookup(int* out, int filled, int index, int through_pointer) {
    __shared__ int table[32], after[32];
    if (blockIdx.x < filled) table[threadIdx.x] = after[threadIdx.x] = threadIdx.x;
    __syncthreads();
    const int* pointer = through_pointer > 1 ? after : table;
    if (threadIdx.x == 0) out[blockIdx.x] = through_pointer ? pointer[index] : table[index];
}

__global__ void divergent(int* out) {
    if (threadIdx.x < 16) {
        __syncthreads();
        out[0] = 1;
    } else {
        __syncthreads();
    }
}

__global__ void deadlock(int* out) {
    if (threadIdx.x < 16) out[0] = __shfl_sync(~0u, 1, 0);
    __syncthreads();
}

__global__ void absent_lane(int* out) {
    if (threadIdx.x < 16) out[threadIdx.x] = __shfl_down_sync(0xffff, 1, 8);
}

__global__ void arithmetic(long long* out, int frame, int stride, int divisor) {
    out[0] = frame * stride / divisor;
}

__global__ void last_writer(int* out) { out[0] = blockIdx.x; }

__global__ void coordinates(int* out) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int index = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[index] += index;
}

__global__ void totals(const float* values, float* sum, int* counts) {
    const float value = values[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(sum, value);
    atomicAdd(&counts[value > 0.5f], 1);
}

__global__ void cooperate(int* out) {
    const int i = threadIdx.x;
    int* row = out + 12 * i;
    row[0] = __shfl_sync(~0u, i, 3, 8);
    row[1] = __shfl_up_sync(~0u, i, 2, 16);
    row[2] = __shfl_down_sync(~0u, double(i), 5);
    row[3] = __shfl_xor_sync(~0u, i, 9);
    row[4] = __popc(__ballot_sync(~0u, i < 40));
    row[5] = __any_sync(~0u, i == 33);
    row[6] = __all_sync(~0u, i != 33);
    row[7] = __ffs(__match_any_sync(~0u, i / 4));
    row[8] = __syncthreads_count(i % 3 == 0);
    row[9] = __syncthreads_or(i == 63);
    row[10] = __syncthreads_and(i != 63);
    row[11] = i % 2 ? __shfl_sync(0xaaaaaaaa, i, 1) : __shfl_sync(0x55555555, i, 2);
}

__constant__ float SCALES[2] = {0.5f, 4.0f};

__global__ void functions(const float* in, float* out) {
    const float x = __ldg(in + threadIdx.x);
    float* row = out + 8 * threadIdx.x;
    sincospif(x, row, row + 1);
    row[2] = rsqrtf(fabsf(x));
    row[3] = __saturatef(x);
    row[4] = __float2int_rd(x);
    row[5] = __int_as_float(__float_as_int(x) ^ 0x80000000);
    row[6] = __fadd_rd(x, 12582912.0f);
    row[7] = x * SCALES[threadIdx.x % 2];
}

__global__ void scalars(double* out, const float* optional, long long big, double fine, float2 z,
                        bool flag) {
    out[0] = optional ? optional[0] : -1;
    out[1] = big, out[2] = fine, out[3] = z.y, out[4] = flag;
}

__global__ void hungry(volatile float* x) {
    float kept[96];
    for (int i = 0; i < 96; ++i) kept[i] = x[i];
    for (int i = 0; i < 96; ++i) x[i] = kept[95 - i];
}
