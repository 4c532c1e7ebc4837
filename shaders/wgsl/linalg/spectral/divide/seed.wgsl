// Makes the bidiagonal matrix that divide and conquer starts from.
//
// A bidiagonal matrix is only scaled. A tridiagonal one is shifted until it is positive definite,
// and factored as Bᵀ B: its eigenvectors are then the right singular vectors of B.
//
// Needs:    tree.wgsl.
// Layout:   band is as reduce.wgsl leaves it, and its last superdiagonal entry is 0.
// Dispatch: an invocation a matrix.

@group(0) @binding(1) var<storage, read> band: array<vec2<Real>>;
@group(0) @binding(2) var<storage, read_write> slots: array<Slot>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let matrix = invocation_index(id, groups);
    if matrix >= params.items {
        return;
    }
    let order = params.slots - 1u;
    let is_hermitian = params.is_hermitian != 0u;
    let steps = select(2u * order, order, is_hermitian);
    let first = matrix * steps;

    // Gershgorin's discs bound the spectrum.
    var lowest = band[first].x;
    var largest = Real();
    var above = Real();
    for (var step = 0u; step < steps; step++) {
        let entries = band[first + step];
        let radius = above + abs(entries.y);
        lowest = min(lowest, entries.x - radius);
        largest = max(largest, abs(entries.x) + radius);
        above = abs(entries.y);
    }
    let scale = ONE / select(largest, ONE, largest < ULP);

    var beside = Real();
    for (var row = 0u; row < order; row++) {
        var diagonal: Real;
        if is_hermitian {
            // The margin keeps the shifted matrix diagonally dominant through any rounding.
            let entries = band[first + row];
            diagonal = sqrt((entries.x - lowest) * scale + 0.0625 - beside * beside);
            beside = entries.y * scale / diagonal;
        } else {
            diagonal = band[first + 2u * row].y * scale;
            beside = band[first + 2u * row + 1u].y * scale;
        }
        slots[matrix * params.slots + row].diagonal = diagonal;
        slots[matrix * params.slots + row].beside = beside;
    }
}
