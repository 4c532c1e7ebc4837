//! Just enough of ONNX's encoding to write a model with one node.

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn nested(field: usize, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.as_ref().len()), bytes.as_ref()].concat()
}

const FLOAT: usize = 1;
pub const DOUBLE: usize = 11;

/// A model that computes `c = operator(a, b)` on three floats.
pub fn model(operator: &str) -> Vec<u8> {
    model_of(operator, FLOAT)
}

/// [`model`] for floats of the type with this code.
pub fn model_of(operator: &str, dtype: usize) -> Vec<u8> {
    let three_floats = nested(1, [number(1, dtype), nested(2, nested(1, number(1, 3)))].concat());
    let port = |field, name| nested(field, [nested(1, name), nested(2, &three_floats)].concat());
    let node = [nested(1, "a"), nested(1, "b"), nested(2, "c"), nested(4, operator)].concat();
    let graph = [nested(1, node), port(11, "a"), port(11, "b"), port(12, "c")].concat();
    [number(1, 8), nested(7, graph), nested(8, number(2, 17))].concat()
}

/// A tensor with no name.
pub fn tensor(values: [f32; 3]) -> Vec<u8> {
    [number(1, 3), number(2, FLOAT), nested(9, values.map(f32::to_le_bytes).concat())].concat()
}
