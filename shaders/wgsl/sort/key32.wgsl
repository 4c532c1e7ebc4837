// Keys of one word, and the unsigned ranks that order them.
//
// Needs:    FLOAT; params.infinity and params.flip, from the routine's Order.

alias Key = u32;

fn rank_of(key: Key) -> Key {
    var rank = key;
    if FLOAT {
        let magnitude = key & 0x7fffffffu;
        rank = select(0x80000000u - magnitude, 0x80000000u + magnitude, key == magnitude);
        rank = select(rank, 0xffffffffu, magnitude > params.infinity);
    }
    return rank ^ params.flip;
}

fn is_below(rank: Key, other: Key) -> bool {
    return rank < other;
}
