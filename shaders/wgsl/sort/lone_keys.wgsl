// Items that are only keys: their buffers, and their moves to and from the tile.
//
// Needs:    Key; tile_keys; TABLES, the bindings between the parameters and these.

@group(0) @binding(TABLES + 1) var<storage, read> keys: array<Key>;
@group(0) @binding(TABLES + 2) var<storage, read_write> sorted_keys: array<Key>;

struct Item {
    key: Key,
}

fn read_item(at: u32, position: u32, is_numbered: bool) -> Item {
    return Item(keys[at]);
}

fn write_item(at: u32, slot: u32) {
    sorted_keys[at] = tile_keys[slot];
}

fn item_with(key: Key, slot: u32) -> Item {
    return Item(key);
}

fn put_item(slot: u32, item: Item) {
    tile_keys[slot] = item.key;
}
