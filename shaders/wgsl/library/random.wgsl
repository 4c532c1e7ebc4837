// Philox4x32-10: the word at a position in a key's stream.
//
// Domain:   every key and position. It has no loop, so it counts for no turns.

fn philox_round(words: vec4<u32>, key: vec2<u32>, number: u32) -> vec4<u32> {
    let stepped = key + number * vec2(0x9e3779b9u, 0xbb67ae85u);
    let first = wide_product(words.x, 0xd2511f53u);
    let second = wide_product(words.z, 0xcd9e8d57u);
    return vec4(second.y ^ words.y ^ stepped.x, second.x, first.y ^ words.w ^ stepped.y, first.x);
}

fn philox_u64(key: vec2<u32>, position: vec2<u32>) -> vec2<u32> {
    var words = vec4((position.x >> 2u) | (position.y << 30u), position.y >> 2u, 0u, 0u);
    words = philox_round(philox_round(words, key, 0u), key, 1u);
    words = philox_round(philox_round(words, key, 2u), key, 3u);
    words = philox_round(philox_round(words, key, 4u), key, 5u);
    words = philox_round(philox_round(words, key, 6u), key, 7u);
    words = philox_round(philox_round(words, key, 8u), key, 9u);
    let pair = select(words.xy, words.zw, (position.x & 2u) != 0u);
    return vec2(select(pair.x, pair.y, (position.x & 1u) != 0u), 0u);
}
