// The running state of each reduction, and how the threads that share a row join theirs.
//
// Layout:   a state takes at most 16 bytes. A block has 256 threads.
// Numerics: the order of joining depends only on the lanes, so results repeat.

template <class T> INLINE T greatest() { return (Bits<T>)-1 >> is_negative((T)-1); }
template <class T> INLINE T least() { return ~greatest<T>(); }
template <> INLINE f32 greatest<f32>() { return __uint_as_float(0x7f800000u); }
template <> INLINE f32 least<f32>() { return -greatest<f32>(); }
template <> INLINE f64 greatest<f64>() { return greatest<f32>(); }
template <> INLINE f64 least<f64>() { return least<f32>(); }

#define FOLD(Name, operation, identity) \
    template <class T> struct Name { \
        T value; \
        static INLINE Name empty() { return {identity}; } \
        static INLINE Name of(T value, u32) { return {value}; } \
        INLINE Name with(Name other) const { return {operation(value, other.value)}; } \
        INLINE T result() const { return value; } \
    };
FOLD(Sum, op_add, (T)0)
FOLD(Prod, op_mul, (T)1)
FOLD(Min, op_min, greatest<T>())
FOLD(Max, op_max, least<T>())

// The first NaN, or else the first of the extreme values.
template <class T, bool IS_MAX> struct Extreme {
    T value;
    u32 position;
    // Any real element comes before this position, and so wins a tie.
    static INLINE Extreme empty() { return {IS_MAX ? least<T>() : greatest<T>(), 0xffffffffu}; }
    static INLINE Extreme of(T value, u32 position) { return {value, position}; }
    static INLINE bool beats(T a, T b) {
        return (IS_MAX ? a > b : a < b) | (op_isnan(a) & !op_isnan(b));
    }
    INLINE Extreme with(Extreme other) const {
        const bool is_earlier = !beats(value, other.value) & (other.position < position);
        const bool takes = beats(other.value, value) | is_earlier;
        return {takes ? other.value : value, takes ? other.position : position};
    }
    INLINE i32 result() const { return position; }
};
template <class T> using ArgMin = Extreme<T, false>;
template <class T> using ArgMax = Extreme<T, true>;

// The state of the thread in this warp whose number differs by `bit`.
template <class State> INLINE State shuffled(State state, u32 bit) {
    u32 words[sizeof(State) / 4];
    memcpy(words, &state, sizeof(State));
    #pragma unroll
    for (u32 word = 0; word < sizeof(State) / 4; word++) {
        words[word] = __shfl_xor_sync(0xffffffffu, words[word], bit);
    }
    memcpy(&state, words, sizeof(State));
    return state;
}

// Gives the row's state to all its lanes: the threads whose numbers differ only in `lane_bits`.
// Every thread of the block calls it.
template <class State> INLINE State across_lanes(State state, u32 lane_bits, uint4* exchange) {
    #pragma unroll
    for (u32 bit = 1; bit < 32; bit *= 2) {
        if (lane_bits & bit) {
            // Both partners join in one order, so that they agree even on the sign of a zero.
            const State other = shuffled(state, bit);
            const bool is_second = threadIdx.x & bit;
            state = (is_second ? other : state).with(is_second ? state : other);
        }
    }
    const u32 warp_bits = lane_bits & ~31u;
    if (warp_bits != 0) {
        State* states = (State*)exchange;
        states[threadIdx.x] = state;
        __syncthreads();
        const u32 first = threadIdx.x & ~warp_bits, gap = warp_bits & (0u - warp_bits);
        state = states[first];
        #pragma unroll 1
        for (u32 ahead = gap; ahead <= warp_bits; ahead += gap) {
            state = state.with(states[first + ahead]);
        }
        __syncthreads();
    }
    return state;
}
