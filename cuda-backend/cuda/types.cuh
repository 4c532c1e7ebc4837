// Element types, and how they move between memory and registers.
//
// Needs:    no header, since NVRTC may run where no toolkit is installed.
// Numerics: f16 and bf16 round to nearest even and keep their subnormals. A NaN
//           keeps its sign and payload, which the hardware's conversions do not.

#define INLINE __device__ __forceinline__

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

// Reads the low bytes of x as a To.
template <class To, class From> INLINE To bitcast(From x) {
    To result;
    memcpy(&result, &x, sizeof(To));
    return result;
}

// An element as its register holds it.
template <class T> INLINE T widen(T x) { return x; }
INLINE i32 widen(i8 x) { return x; }
INLINE u32 widen(u8 x) { return x; }
INLINE i32 widen(i16 x) { return x; }
INLINE u32 widen(u16 x) { return x; }
INLINE f32 widen(bf16 x) { return __uint_as_float((u32)x.bits << 16); }
INLINE f32 widen(f16 x) {
    f32 number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(x.bits));
    const u32 nan = (u32)(i16)x.bits << 13 | 0x7f800000u;
    return number == number ? number : __uint_as_float(nan);
}

// A register's value as an element, wrapped or rounded.
template <class T, class Register> INLINE T narrow(Register x) { return (T)x; }
template <> INLINE f16 narrow<f16>(f32 x) {
    u16 number;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(number) : "f"(x));
    const u32 bits = __float_as_uint(x);
    const u16 nan = max(bits >> 13 & 0x7fffu, 0x7c01u) | (bits >> 16 & 0x8000u);
    return {x == x ? number : nan};
}
template <> INLINE bf16 narrow<bf16>(f32 x) {
    const u32 bits = __float_as_uint(x), high = bits >> 16;
    const u32 nan = (high & 0x7fu) == 0 ? high | 1u : high;
    return {(u16)(x == x ? (bits + 0x7fffu + (high & 1u)) >> 16 : nan)};
}

// Converts between registers. A float saturates at an integer's limits, and NaN gives 0.
template <class To, class From> INLINE To cast(From x) { return (To)x; }
template <> INLINE i32 cast<i32>(f32 x) { return x == x ? __float2int_rz(x) : 0; }
template <> INLINE u32 cast<u32>(f32 x) { return x == x ? __float2uint_rz(x) : 0; }
template <> INLINE i64 cast<i64>(f32 x) { return x == x ? __float2ll_rz(x) : 0; }
template <> INLINE u64 cast<u64>(f32 x) { return x == x ? __float2ull_rz(x) : 0; }
template <> INLINE i32 cast<i32>(f64 x) { return x == x ? __double2int_rz(x) : 0; }
template <> INLINE u32 cast<u32>(f64 x) { return x == x ? __double2uint_rz(x) : 0; }
template <> INLINE i64 cast<i64>(f64 x) { return x == x ? __double2ll_rz(x) : 0; }
template <> INLINE u64 cast<u64>(f64 x) { return x == x ? __double2ull_rz(x) : 0; }

// Four neighbours that move as one. The first is at a multiple of four.
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Quad { T at[4]; };

// n / divisor, where reciprocal is (2^64 - 1) / divisor.
INLINE u32 quotient(u32 n, u32, u64 reciprocal) { return __umul64hi(n + 1u, reciprocal); }
INLINE u64 quotient(u64 n, u64 divisor, u64) { return n / divisor; }

// A gather's index, counted from the end if negative. One out of range is clamped, and the first
// such goes in the status: the site, the index's low and high words, and the length.
INLINE u64 checked_index(i64 given, u64 length, u32 site, u32* status) {
    const u64 counted = given < 0 ? (u64)given + length : (u64)given;
    if (counted < length) {
        return counted;
    }
    if (atomicCAS(status, 0u, site) == 0u) {
        status[1] = (u32)given;
        status[2] = (u32)((u64)given >> 32);
        status[3] = (u32)min(length, 0xffffffffull);
    }
    return given < 0 ? 0 : length - 1;
}
