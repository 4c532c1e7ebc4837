// What tiles.wgsl does in place of bands.wgsl when every term counts.

fn tile_place(number: u32, count: u32) -> u32 {
    return number;
}

fn tile_depths(first_row: u32, first_column: u32) -> vec2<u32> {
    return vec2(0u, params.k);
}

fn mend(blocks: ptr<function, Blocks>, corner: vec2<u32>, origins: vec2<u32>, start: u32, end: u32) {}

