// CUDA's mathematical functions and bit intrinsics. The fast ones, such as __sinf, are exact here.
#pragma once

#define UNARY(name)                                   \
    extern "C" double name(double) noexcept;          \
    extern "C" float name##f(float) noexcept;         \
    inline float name(float x) { return name##f(x); }
#define BINARY(name)                                  \
    extern "C" double name(double, double) noexcept;  \
    extern "C" float name##f(float, float) noexcept;  \
    inline float name(float x, float y) { return name##f(x, y); }
UNARY(sqrt) UNARY(cbrt) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint)
UNARY(nearbyint) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
UNARY(cosh) UNARY(tanh) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2)
UNARY(log10) UNARY(log1p) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(fmin) BINARY(fmax)
BINARY(fdim) BINARY(copysign) BINARY(nextafter)
#undef UNARY
#undef BINARY

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
double ldexp(double, int) noexcept;
float ldexpf(float, int) noexcept;
double scalbn(double, int) noexcept;
float scalbnf(float, int) noexcept;
double frexp(double, int*) noexcept;
float frexpf(float, int*) noexcept;
double modf(double, double*) noexcept;
float modff(float, float*) noexcept;
int ilogb(double) noexcept;
int ilogbf(float) noexcept;
long lrintf(float) noexcept;
long lroundf(float) noexcept;
long long llrint(double) noexcept;
long long llrintf(float) noexcept;
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t) noexcept;
}
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }

template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }
template <class T> T abs(T x) { return x <= 0 ? 0 - x : x; }
inline long long llabs(long long x) { return abs(x); }

// Of a NaN and a number, these give the number.
template <class A, class B> auto min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B> auto max(A a, B b) { return b > a || a != a ? b : a; }

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return rsqrt(double(x)); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
inline double normcdf(double x) { return erfc(-x / sqrt(2.0)) / 2; }
inline float normcdff(float x) { return normcdf(x); }

inline double sinpi(double x) {
    const double whole = rint(x), sine = sin(3.141592653589793 * (x - whole));
    return fmod(whole, 2.0) == 0 ? sine : -sine;
}
inline double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2.0))); }
inline float sinpif(float x) { return sinpi(x); }
inline float cospif(float x) { return cospi(x); }
template <class T> void sincos(emulator::Same<T> x, T* s, T* c) { *s = sin(x), *c = cos(x); }
template <class T> void sincospi(emulator::Same<T> x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }
#define sincosf sincos<float>
#define sincospif sincospi<float>

#define __sincosf sincosf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
#define __fmaf_rn fmaf
#define __fma_rn fma
#define fdividef __fdiv_rn
inline float __fdividef(float x, float y) { return x * (1 / y); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __frcp_rn(float x) { return 1 / x; }

#define ARITHMETIC(name, operation)                                         \
    inline float __f##name##_rn(float x, float y) { return x operation y; } \
    inline double __d##name##_rn(double x, double y) { return x operation y; }
ARITHMETIC(add, +) ARITHMETIC(sub, -) ARITHMETIC(mul, *) ARITHMETIC(div, /)
#undef ARITHMETIC

// Directed rounding: a step back if the nearest float lies on the wrong side of the exact sum.
inline float __fadd_rd(float x, float y) {
    const float sum = x + y, part = sum - x, error = (x - (sum - part)) + (y - part);
    return error < 0 ? nextafterf(sum, -__builtin_inff()) : sum;
}
inline float __fadd_ru(float x, float y) { return -__fadd_rd(-x, -y); }
inline float __fadd_rz(float x, float y) { return x + y > 0 ? __fadd_rd(x, y) : __fadd_ru(x, y); }

// Conversions saturate, and NaN gives 0.
#define CONVERSION(name, From, To, rounding, low, high)                          \
    inline To name(From x) {                                                     \
        return x != x ? 0 : x <= low ? low : x >= high ? high : (To)rounding(x); \
    }
#define CONVERSIONS(name, From, To, low, high)        \
    CONVERSION(name##_rn, From, To, rint, low, high)  \
    CONVERSION(name##_rz, From, To, trunc, low, high) \
    CONVERSION(name##_rd, From, To, floor, low, high) \
    CONVERSION(name##_ru, From, To, ceil, low, high)
CONVERSIONS(__float2int, float, int, (-__INT_MAX__ - 1), __INT_MAX__)
CONVERSIONS(__double2int, double, int, (-__INT_MAX__ - 1), __INT_MAX__)
CONVERSIONS(__float2uint, float, unsigned, 0u, ~0u)
CONVERSIONS(__double2uint, double, unsigned, 0u, ~0u)
CONVERSIONS(__float2ll, float, long long, (-__LONG_LONG_MAX__ - 1), __LONG_LONG_MAX__)
CONVERSIONS(__double2ll, double, long long, (-__LONG_LONG_MAX__ - 1), __LONG_LONG_MAX__)
CONVERSIONS(__float2ull, float, unsigned long long, 0ull, ~0ull)
CONVERSIONS(__double2ull, double, unsigned long long, 0ull, ~0ull)
#undef CONVERSIONS
#undef CONVERSION
inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline float __double2float_rn(double x) { return x; }

inline int __float_as_int(float x) { return emulator::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return emulator::bits<unsigned>(x); }
inline float __int_as_float(int x) { return emulator::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return emulator::bits<float>(x); }
inline long long __double_as_longlong(double x) { return emulator::bits<long long>(x); }
inline double __longlong_as_double(long long x) { return emulator::bits<double>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __mulhi(int x, int y) { return static_cast<long long>(x) * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return static_cast<size_t>(x) * y >> 32; }
inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}
