// Quad, four complex Scalars with their parts kept apart.

struct Quad {
    re: vec4<Real>,
    im: vec4<Real>,
}

fn quad_of(a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Quad {
    return Quad(vec4(a.x, b.x, c.x, d.x), vec4(a.y, b.y, c.y, d.y));
}

fn quad_at(quad: Quad, index: u32) -> Scalar { return Scalar(quad.re[index], quad.im[index]); }
fn quad_minus(a: Quad, b: Quad) -> Quad { return Quad(a.re - b.re, a.im - b.im); }

fn add_multiple(sum: Quad, factor: Scalar, quad: Quad) -> Quad {
    return Quad(
        sum.re + factor.x * quad.re - factor.y * quad.im,
        sum.im + factor.x * quad.im + factor.y * quad.re,
    );
}
