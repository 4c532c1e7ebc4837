// Quad, four real Scalars that move and multiply as one. complex_quad.wgsl declares the same names.

alias Quad = vec4<Real>;

fn quad_of(a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Quad { return Quad(a, b, c, d); }
fn quad_at(quad: Quad, index: u32) -> Scalar { return quad[index]; }
fn quad_minus(a: Quad, b: Quad) -> Quad { return a - b; }
fn add_multiple(sum: Quad, factor: Scalar, quad: Quad) -> Quad { return sum + factor * quad; }
