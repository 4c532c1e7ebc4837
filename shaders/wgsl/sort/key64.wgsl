// Keys of two words, low first, and the unsigned ranks that order them.
//
// Needs:    FLOAT; params.infinity and params.flip, the high words of the
//           routine's Order. The lowest bit of flip fills its low word.

alias Key = vec2<u32>;

fn rank_of(key: Key) -> Key {
    var rank = key;
    if FLOAT {
        let magnitude = vec2(key.x, key.y & 0x7fffffffu);
        let middle = vec2(0u, 0x80000000u);
        rank = select(sub_64(middle, magnitude), middle | magnitude, key.y == magnitude.y);
        rank = select(rank, vec2(0xffffffffu), is_below(vec2(0u, params.infinity), magnitude));
    }
    return rank ^ vec2(0u - (params.flip & 1u), params.flip);
}

fn is_below(rank: Key, other: Key) -> bool {
    return lt_u64(rank, other);
}
