// Histograms of a lesion and its background, and the total variation distance between them.
//
// Layout: images is (image, stride), and pixels lists the n lesion pixels, then the m of the
// background. ordered is (image, n + m), edges (image, bins + 1), below (image, 2, bins + 1).
//
// A block takes one image. Its threads gather both regions and sort each, in shared memory or,
// if they do not fit there, in the image's row of `ordered`. Then one thread finds one bin's
// edge by binary searches, and last one thread adds one bin to the distance. Shares are
// counted in integers, in which a lesion pixel weighs m and a background pixel n.

// Instances: histograms<float, true>, histograms<float, false>
// Instances: histograms<double, true>, histograms<double, false>

#include "ordering.cuh"

enum Binning { EQUAL_SHARE, UNIFORM, GIVEN };

struct Split { int lesion, background; };

// One step of a bitonic sort in which every comparison ascends. Keys past the end would be the
// largest and never move, so any size works without padding.
template <typename Key>
__device__ inline void sort_step(Key* keys, unsigned size, unsigned half, unsigned flip) {
    for (unsigned pair = threadIdx.x;; pair += blockDim.x) {
        const unsigned low = 2 * pair - (pair & (half - 1)), high = low ^ flip;
        if (low >= size) return;
        if (high >= size) continue;
        const Key first = keys[low], second = keys[high];
        if (second < first) keys[low] = second, keys[high] = first;
    }
}

template <typename Key> __device__ inline void sort_regions(Key* keys, unsigned n, unsigned m) {
    for (unsigned run = 1; run < n || run < m; run *= 2) {
        for (unsigned half = run; half > 0; half /= 2) {
            const unsigned flip = half == run ? 2 * run - 1 : half;
            if (run < n) sort_step(keys, n, half, flip);
            if (run < m) sort_step(keys + n, m, half, flip);
            __syncthreads();
        }
    }
}

// How many pixels of each region have a pooled share F below target / (4 n m). One search finds
// the value at which the running weight passes the target. It and its ties then go to the side
// that holds their middle.
template <typename Key>
__device__ inline Split split_at_share(const Key* lesion, int n, const Key* background, int m,
                                       long long target) {
    const long long weight = (target - 1) / 2;
    const int taken = partition_point(weight / m < n ? (int)(weight / m) : n, [=](int i) {
        const long long partner = (weight - (i + 1LL) * m) / n;
        return partner >= m || lesion[i] < background[partner];
    });
    const long long partner = (weight - (long long)taken * m) / n;
    const bool from_lesion = taken < n && (partner >= m || lesion[taken] <= background[partner]);
    const Key key = from_lesion ? lesion[taken] : background[partner];
    const Split start = {partition_point(n, [=](int i) { return lesion[i] < key; }),
                         partition_point(m, [=](int i) { return background[i] < key; })};
    const Split end = {partition_point(n, [=](int i) { return lesion[i] <= key; }),
                       partition_point(m, [=](int i) { return background[i] <= key; })};
    const long long middle = ((long long)start.lesion + end.lesion) * m +
                             ((long long)start.background + end.background) * n;
    return middle >= target ? start : end;
}

// Finds the pixels below one inner edge, and the edge's value unless that was given.
template <typename Key>
__device__ inline Split split_at_edge(const Key* lesion, int n, const Key* background, int m,
                                      int edge, int bins, int binning, double* edges) {
    if (binning == EQUAL_SHARE) {
        const long long whole = 4LL * n * m / bins, rest = 4LL * n * m % bins;
        const long long target = edge * whole + (edge * rest + bins - 1) / bins;
        const Split split = split_at_share(lesion, n, background, m, target);
        const double none = value_of<double>(Ordering<double>::infinity);
        const double first = split.lesion < n ? double_of(lesion[split.lesion]) : none;
        const double second = split.background < m ? double_of(background[split.background]) : none;
        edges[edge] = first < second ? first : second;
        return split;
    }
    if (binning == UNIFORM) edges[edge] = edges[0] + (edges[bins] - edges[0]) * edge / bins;
    const double value = edges[edge];
    return {partition_point(n, [=](int i) { return double_of(lesion[i]) < value; }),
            partition_point(m, [=](int i) { return double_of(background[i]) < value; })};
}

template <typename Value, bool IN_SHARED>
__global__ void __launch_bounds__(1024)
histograms(const Value* images, long long stride, const long long* pixels, int n, int m, int bins,
           int binning, int keep, Value* ordered, double* edges, int* below, double* distance) {
    typedef typename Ordering<Value>::Key Key;
    extern __shared__ long long shared_keys[];
    __shared__ unsigned long long total;
    const long long image = blockIdx.x;
    const int size = n + m;
    Key* keys = IN_SHARED ? (Key*)shared_keys : (Key*)(ordered + image * size);
    edges += image * (bins + 1);
    below += image * 2 * (bins + 1);
    int* below_background = below + bins + 1;

    for (int i = threadIdx.x; i < size; i += blockDim.x)
        keys[i] = key_of(images[image * stride + pixels[i]]);
    __syncthreads();
    sort_regions(keys, n, m);

    const Key low = keys[0] < keys[n] ? keys[0] : keys[n];
    const Key high = keys[n - 1] > keys[size - 1] ? keys[n - 1] : keys[size - 1];
    if (threadIdx.x == 0) {
        total = 0;
        if (binning != GIVEN) edges[0] = double_of(low), edges[bins] = double_of(high);
        below[0] = below_background[0] = 0;
        below[bins] = n, below_background[bins] = m;
    }
    __syncthreads();
    for (int edge = threadIdx.x + 1; edge < bins; edge += blockDim.x) {
        const Split split = split_at_edge(keys, n, keys + n, m, edge, bins, binning, edges);
        below[edge] = split.lesion, below_background[edge] = split.background;
    }
    __syncthreads();

    unsigned long long sum = 0;
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) {
        const long long excess = (long long)(below[bin + 1] - below[bin]) * m -
                                 (long long)(below_background[bin + 1] - below_background[bin]) * n;
        sum += excess < 0 ? -excess : excess;
    }
    if (sum) atomicAdd(&total, sum);
    if (keep)
        for (int i = threadIdx.x; i < size; i += blockDim.x)
            ordered[image * size + i] = value_of<Value>(keys[i]);
    __syncthreads();

    if (threadIdx.x == 0) {
        const Key limit = Ordering<Value>::infinity - (binning == UNIFORM);
        const double not_a_number = value_of<double>(Ordering<double>::magnitude);
        distance[image] = low < -limit || high > limit ? not_a_number : total / (2.0 * n * m);
    }
}
