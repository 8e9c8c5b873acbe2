// Pixel values as integers that sort in the same order.
//
// CuPy compiles with subnormal floats flushed to zero, so comparing floats would tie them.

template <typename Value> struct Ordering;

template <> struct Ordering<float> {
    typedef int Key;
    static constexpr Key magnitude = 0x7fffffff, infinity = 0x7f800000;
};

template <> struct Ordering<double> {
    typedef long long Key;
    static constexpr Key magnitude = 0x7fffffffffffffffLL, infinity = 0x7ff0000000000000LL;
};

template <typename Value> union Bits {
    Value value;
    typename Ordering<Value>::Key bits;
};

// Both zeros have the key 0, and NaN has a key beyond that of an infinity.
template <typename Value> __device__ inline typename Ordering<Value>::Key key_of(Value value) {
    Bits<Value> pixel;
    pixel.value = value;
    return pixel.bits < 0 ? -(pixel.bits & Ordering<Value>::magnitude) : pixel.bits;
}

template <typename Value> __device__ inline Value value_of(typename Ordering<Value>::Key key) {
    Bits<Value> pixel;
    pixel.bits = key < 0 ? -key | ~Ordering<Value>::magnitude : key;
    return pixel.value;
}

__device__ inline double double_of(long long key) { return value_of<double>(key); }

__device__ inline double double_of(int key) {
    const bool subnormal = -0x800000 < key && key < 0x800000;
    return subnormal ? key * 0x1p-149 : (double)value_of<float>(key);
}

// The first index in [0, size) at which `before` is false, or size. It must be true, then false.
template <typename Test> __device__ inline int partition_point(int size, Test before) {
    int low = 0, high = size;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (before(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}
