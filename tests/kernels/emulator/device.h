// CUDA's keywords, vector types and cooperation between threads, for g++.
// Like NVRTC, it includes no host header.
#pragma once

#include "scheduler.h"

using size_t = decltype(sizeof 0);
using ptrdiff_t = long;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)

// Blocks run one at a time, so a static is shared memory. The alignment leaves a gap after each.
#define __shared__ static __attribute__((used, aligned(1 << 16)))

static const uint3& threadIdx = emulator::position.thread;
static const uint3& blockIdx = emulator::position.block;
static const uint3& blockDim = emulator::position.block_size;
static const uint3& gridDim = emulator::position.grid_size;
constexpr int warpSize = 32;

#define VECTORS(name, T)                                                     \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                       \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {             \
        T x, y, z, w;                                                        \
    };                                                                       \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }               \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char) VECTORS(uchar, unsigned char)
VECTORS(short, short) VECTORS(ushort, unsigned short)
VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)
VECTORS(float, float) VECTORS(double, double)
#undef VECTORS
struct int3 { int x, y, z; };
struct float3 { float x, y, z; };
struct double3 { double x, y, z; };
inline int3 make_int3(int x, int y, int z) { return {x, y, z}; }
inline uint3 make_uint3(unsigned x, unsigned y, unsigned z) { return {x, y, z}; }
inline float3 make_float3(float x, float y, float z) { return {x, y, z}; }
inline double3 make_double3(double x, double y, double z) { return {x, y, z}; }

namespace emulator {

template <class T> struct Identity { using type = T; };
template <class T> using Same = typename Identity<T>::type;

template <class To, class From> To bits(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T> const Lanes& exchange(unsigned mask, T value) {
    return warp_exchange(mask, bits<unsigned long long>(value));
}

// `source` counts from the start of this lane's group; beyond the group a lane keeps its value.
template <class T> T shuffle(unsigned mask, T value, int source, int width) {
    const Lanes& lanes = exchange(mask, value);
    if (source < 0 || source >= width) return value;
    return bits<T>(lanes.values[(position.lane & -width) + source]);
}

template <class T> unsigned lanes_with(unsigned mask, T value, T wanted) {
    const Lanes& lanes = exchange(mask, value);
    unsigned found = 0;
    for (int lane = 0; lane < 32; ++lane)
        found |= unsigned(lanes.values[lane] == bits<unsigned long long>(wanted)) << lane;
    return found & lanes.present;
}

// Calls a kernel with arguments given by address, and describes its parameters to Python.
template <class T> const char* type_name() { return __PRETTY_FUNCTION__; }
template <int... I> struct Indices {};

template <class... T, int... I>
__attribute__((no_sanitize("thread", "undefined")))
void call(void (*kernel)(T...), void** arguments, Indices<I...>) {
    kernel(*static_cast<T*>(arguments[I])...);
}
template <class... T> void call(void (*kernel)(T...), void** arguments) {
    call(kernel, arguments, Indices<__integer_pack(int(sizeof...(T)))...>{});
}
template <class... T> int describe(void (*)(T...), const char** names, size_t* sizes) {
    int count = 0;
    ((names[count] = type_name<T>(), sizes[count++] = sizeof(T)), ...);
    return count;
}

}  // namespace emulator

#define __syncthreads() ((void)emulator::block_barrier(false, __LINE__))
#define __syncthreads_count(vote) (emulator::block_barrier(vote, __LINE__).yes)
#define __syncthreads_or(vote) int(__syncthreads_count(vote) > 0)
#define __syncthreads_and(vote) int(__syncthreads_count(!(vote)) == 0)
inline void __syncwarp(unsigned mask = ~0u) { emulator::warp_exchange(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}

template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
    return emulator::shuffle(mask, value, lane & (width - 1), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int delta, int width = 32) {
    return emulator::shuffle(mask, value, emulator::position.lane % width - delta, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
    return emulator::shuffle(mask, value, emulator::position.lane % width + delta, width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    const int lane = emulator::position.lane, source = lane ^ flip;  // earlier groups are in reach
    return emulator::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source, 32);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    return emulator::lanes_with(mask, vote != 0, true);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    return emulator::lanes_with(mask, value, value);
}
template <class T> unsigned __match_all_sync(unsigned mask, T value, int* same) {
    *same = __all_sync(mask, __match_any_sync(mask, value) == __ballot_sync(mask, true));
    return *same ? mask : 0;
}
// CUDA never promises that lanes run together, and here none do.
inline unsigned __activemask() { return 1u << emulator::position.lane; }

#define ATOMIC(name, result)                                           \
    template <class T> T name(T* address, emulator::Same<T> value) {   \
        if (T(0.5) != T(0)) emulator::note_float_atomic();             \
        const T old = *address;                                        \
        *address = result;                                             \
        return old;                                                    \
    }                                                                  \
    template <class T, class U> T name##_block(T* address, U value) {  \
        return name(address, value);                                   \
    }
ATOMIC(atomicAdd, old + value) ATOMIC(atomicSub, old - value) ATOMIC(atomicExch, value)
ATOMIC(atomicMin, value < old ? value : old) ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicAnd, old & value) ATOMIC(atomicOr, old | value) ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ATOMIC
template <class T> T atomicCAS(T* address, emulator::Same<T> expected, emulator::Same<T> value) {
    const T old = *address;
    if (old == expected) *address = value;
    return old;
}

template <class T> T __ldg(const T* address) { return *address; }
template <class T> T __ldca(const T* address) { return *address; }
template <class T> T __ldcg(const T* address) { return *address; }
template <class T> T __ldcs(const T* address) { return *address; }
template <class T> void __stcg(T* address, T value) { *address = value; }
template <class T> void __stcs(T* address, T value) { *address = value; }

#include "intrinsics.h"
