// Each primitive operation, as op_NAME, for each register type that it is defined on.
//
// Numerics: integers wrap, so they are computed unsigned; x / 0 and x % 0 are 0.
//           Float arithmetic and sqrt round correctly, and no product fuses into a sum.
//           The other functions are CUDA's accurate ones.

template <class T> INLINE T op_not(T x) { return ~x; }
INLINE bool op_not(bool x) { return !x; }
template <class T> INLINE T op_and(T a, T b) { return a & b; }
template <class T> INLINE T op_or(T a, T b) { return a | b; }
template <class T> INLINE T op_xor(T a, T b) { return a ^ b; }
template <class T> INLINE bool op_eq(T a, T b) { return a == b; }
template <class T> INLINE bool op_lt(T a, T b) { return a < b; }
template <class T> INLINE bool op_le(T a, T b) { return a <= b; }
template <class T> INLINE bool op_isnan(T x) { return x != x; }

// Integers.

template <class T> struct Integer;
template <> struct Integer<i32> { typedef u32 Bits; };
template <> struct Integer<u32> { typedef u32 Bits; };
template <> struct Integer<i64> { typedef u64 Bits; };
template <> struct Integer<u64> { typedef u64 Bits; };
template <class T> using Bits = typename Integer<T>::Bits;

template <class T> INLINE bool is_negative(T x) { return (T)-1 < (T)1 && (i64)x < 0; }
template <class T> INLINE T op_neg(T x) { return (Bits<T>)0 - (Bits<T>)x; }
template <class T> INLINE T op_abs(T x) { return is_negative(x) ? op_neg(x) : x; }
template <class T> INLINE T op_add(T a, T b) { return (Bits<T>)a + (Bits<T>)b; }
template <class T> INLINE T op_sub(T a, T b) { return (Bits<T>)a - (Bits<T>)b; }
template <class T> INLINE T op_mul(T a, T b) { return (Bits<T>)a * (Bits<T>)b; }
template <class T> INLINE T op_min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T op_max(T a, T b) { return a < b ? b : a; }

template <class T> INLINE T op_div(T a, T b) {
    const T size = b == 0 ? 0 : (Bits<T>)op_abs(a) / (Bits<T>)op_abs(b);
    return is_negative(a ^ b) ? op_neg(size) : size;
}

template <class T> INLINE T op_rem(T a, T b) {
    const T size = b == 0 ? 0 : (Bits<T>)op_abs(a) % (Bits<T>)op_abs(b);
    return is_negative(a) ? op_neg(size) : size;
}

template <class T> INLINE T op_pow(T base, T exponent) {
    T result = 1, square = base;
    for (Bits<T> rest = op_abs(exponent); rest != 0; rest >>= 1) {
        result = rest & 1 ? op_mul(result, square) : result;
        square = op_mul(square, square);
    }
    return is_negative(exponent) && op_abs(base) != 1 ? 0 : result;
}

template <class T> INLINE T op_shl(T x, T count) {
    return (Bits<T>)count < 8 * sizeof(T) ? (Bits<T>)x << count : 0;
}

template <class T> INLINE T op_shr(T x, T count) {
    return (Bits<T>)count < 8 * sizeof(T) ? x >> count : op_neg((T)is_negative(x));
}

// Philox4x32-10: the word at a position in a key's stream.
INLINE u64 op_philox(u64 key, u64 position) {
    u32 a = position >> 2, b = position >> 34, c = 0, d = 0;
    #pragma unroll
    for (u32 number = 0; number < 10; number++) {
        const u64 first = 0xd2511f53ull * a, second = 0xcd9e8d57ull * c;
        a = (u32)(second >> 32) ^ b ^ ((u32)key + number * 0x9e3779b9u);
        c = (u32)(first >> 32) ^ d ^ ((u32)(key >> 32) + number * 0xbb67ae85u);
        b = second;
        d = first;
    }
    return position & 2 ? (position & 1 ? d : c) : (position & 1 ? b : a);
}

// Floats.

// The compiler would turn plain bit operations into float ones, which may drop a NaN's sign.
#define ON_BITS(name, T, constraint, instruction) \
    INLINE T op_##name(T x) { asm(instruction : "+" constraint(x)); return x; }
ON_BITS(neg, f32, "f", "xor.b32 %0, %0, 0x80000000;")
ON_BITS(abs, f32, "f", "and.b32 %0, %0, 0x7fffffff;")
ON_BITS(neg, f64, "d", "xor.b64 %0, %0, 0x8000000000000000;")
ON_BITS(abs, f64, "d", "and.b64 %0, %0, 0x7fffffffffffffff;")

#define UNARY(name, function) \
    INLINE f32 op_##name(f32 x) { return function##f(x); } \
    INLINE f64 op_##name(f64 x) { return function(x); }
UNARY(floor, floor)
UNARY(ceil, ceil)
UNARY(trunc, trunc)
UNARY(round, rint)
UNARY(sqrt, sqrt)
UNARY(exp, exp)
UNARY(expm1, expm1)
UNARY(log, log)
UNARY(log1p, log1p)
UNARY(log2, log2)
UNARY(log10, log10)
UNARY(sin, sin)
UNARY(cos, cos)
UNARY(atan, atan)
UNARY(tanh, tanh)
UNARY(erf, erf)

#define BINARY(name, single, wide) \
    INLINE f32 op_##name(f32 a, f32 b) { return single(a, b); } \
    INLINE f64 op_##name(f64 a, f64 b) { return wide(a, b); }
BINARY(add, __fadd_rn, __dadd_rn)
BINARY(sub, __fsub_rn, __dsub_rn)
BINARY(mul, __fmul_rn, __dmul_rn)
BINARY(div, __fdiv_rn, __ddiv_rn)
BINARY(rem, fmodf, fmod)
BINARY(pow, powf, pow)

INLINE f64 op_min(f64 a, f64 b) { return a < b || a != a ? a : b; }
INLINE f64 op_max(f64 a, f64 b) { return a > b || a != a ? a : b; }
#if __CUDA_ARCH__ >= 800
INLINE f32 op_min(f32 a, f32 b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
INLINE f32 op_max(f32 a, f32 b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#else
INLINE f32 op_min(f32 a, f32 b) { return a < b || a != a ? a : b; }
INLINE f32 op_max(f32 a, f32 b) { return a > b || a != a ? a : b; }
#endif
