// One sample through a cascade of sections in transposed direct form II.
//
// Needs:  SECTIONS and ORDER; Number, with add_product; coefficients.
// Layout: coefficients is [SECTIONS, 2, ORDER + 1], numerators first.

const DELAYS = SECTIONS * ORDER;

var<private> taps: array<f32, SECTIONS * 2u * (ORDER + 1u)>;
var<private> state: array<Number, DELAYS>;

fn load_taps() {
    for (var tap = 0u; tap < SECTIONS * 2u * (ORDER + 1u); tap++) {
        taps[tap] = coefficients[tap];
    }
}

fn advance(sample: Number) -> Number {
    var x = sample;
    for (var section = 0u; section < SECTIONS; section++) {
        let z = section * ORDER;
        let b = section * 2u * (ORDER + 1u);
        let a = b + ORDER + 1u;
        let y = add_product(state[z], taps[b], x);
        for (var tap = 1u; tap < ORDER; tap++) {
            let fed = add_product(state[z + tap], taps[b + tap], x);
            state[z + tap - 1u] = add_product(fed, -taps[a + tap], y);
        }
        let fed = add_product(Number(), taps[b + ORDER], x);
        state[z + ORDER - 1u] = add_product(fed, -taps[a + ORDER], y);
        x = y;
    }
    return x;
}
