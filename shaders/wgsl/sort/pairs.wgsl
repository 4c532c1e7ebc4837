// Items that are a key and a word that travels with it: their buffers, and
// their moves to and from the tile.
//
// Needs:    Key; TILE; tile_keys; TABLES, the bindings between the parameters and these.

@group(0) @binding(TABLES + 1) var<storage, read> keys: array<Key>;
@group(0) @binding(TABLES + 2) var<storage, read> values: array<u32>;
@group(0) @binding(TABLES + 3) var<storage, read_write> sorted_keys: array<Key>;
@group(0) @binding(TABLES + 4) var<storage, read_write> sorted_values: array<u32>;

var<workgroup> tile_values: array<u32, TILE>;

struct Item {
    key: Key,
    value: u32,
}

// A numbered item's value is its position, and the buffer of values is not read.
fn read_item(at: u32, position: u32, is_numbered: bool) -> Item {
    if is_numbered {
        return Item(keys[at], position);
    }
    return Item(keys[at], values[at]);
}

fn write_item(at: u32, slot: u32) {
    sorted_keys[at] = tile_keys[slot];
    sorted_values[at] = tile_values[slot];
}

fn item_with(key: Key, slot: u32) -> Item {
    return Item(key, tile_values[slot]);
}

fn put_item(slot: u32, item: Item) {
    tile_keys[slot] = item.key;
    tile_values[slot] = item.value;
}
