// Checks a gather's index, and records the first that is out of range.
//
// Layout:   status is array<atomic<u32>, 4>: the site, the index's low and
//           high words, and the axis's length. A site of 0 means no fault.
// Edges:    a negative index counts from the end; a bad one is clamped.

// Set by an invocation that is past the grid's end and runs only to reach the barriers.
var<private> faults_muted: bool;

fn record_fault(site: u32, index: vec2<u32>, size: u32) {
    loop {
        let claim = atomicCompareExchangeWeak(&status[0], 0u, site);
        if claim.exchanged {
            atomicStore(&status[1], index.x);
            atomicStore(&status[2], index.y);
            atomicStore(&status[3], size);
        }
        if claim.exchanged || claim.old_value != 0u {
            break;
        }
    }
}

fn checked_index(index: vec2<u32>, size: u32, site: u32) -> u32 {
    let counted = select(index, add_64(index, vec2(size, 0u)), is_negative(index));
    let valid = (counted.y == 0u) & (counted.x < size);
    if !valid & !faults_muted {
        record_fault(site, index, size);
    }
    return select(select(size - 1u, 0u, is_negative(index)), counted.x, valid);
}
