"""Fits the polynomials of the special functions, and writes them to `tables.rs`.

Run it with mpmath installed, and then `cargo fmt`. The variables are those of `mod.rs`.
"""

import itertools
import struct
from pathlib import Path

import mpmath as mp

mp.mp.dps = 60

ERFC_BEND = 3
GAMMA_BEND = 2.25
GAMMA_FAR = 5
# Keeps a fit away from a 0/0 at the end of its range.
TINY = mp.mpf(10) ** -25


def polynomial(function, start, stop, tolerance, scale=None):
    """The shortest fit in powers of `x - centre` whose error is within `tolerance * scale`."""
    centre = 0 if start <= TINY else (start + stop) / 2
    ends = [start - centre, stop - centre]
    scale = scale or min(abs(function(mp.mpf(end))) for end in (start, stop))
    for length in range(2, 40):
        terms, error = mp.chebyfit(
            lambda x: function(x + centre), ends, length, error=True
        )
        if error < tolerance * scale:
            return f"Polynomial {{ centre: {float(centre)!r}, terms: &{[float(term) for term in terms]} }}"
    raise ValueError("no fit is close enough")


def erfc_excess(u):
    x = ERFC_BEND * u / (1 - u)
    return ((1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1) / u


def erfinv_ratio(w):
    x = mp.sqrt(-mp.expm1(-max(w, TINY)))
    return mp.erfinv(x) / x


def near(function):
    """A function on [1, GAMMA_FAR] in the variable (x - bend) / (x + bend), and its range."""
    ends = [(x - GAMMA_BEND) / mp.mpf(x + GAMMA_BEND) for x in (1, GAMMA_FAR)]
    return lambda t: function(GAMMA_BEND * (1 + t) / (1 - t) + TINY), *ends


def far(function):
    """A function on [GAMMA_FAR, inf) in the variable 1 / x^2, and its range."""
    return lambda v: function(1 / mp.sqrt(max(v, 1e-18))), 0, mp.mpf(GAMMA_FAR) ** -2


def periodic(function):
    """A function on (0, 1/2) in the variable x^2, and its range."""
    return lambda v: function(mp.sqrt(v) + TINY), 0, 0.25


def stirling(x):
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def tables(name, bits, erfc_limit, erfinv_bounds):
    tolerance = mp.mpf(2) ** -(bits + 2)
    root = float(mp.findroot(mp.digamma, 1.46))
    root = struct.unpack("f", struct.pack("f", root))[0] if bits == 24 else root

    def fit(function, start, stop, scale=None):
        return polynomial(function, start, stop, tolerance, scale)

    tails = [
        f"({start!r}, {fit(lambda s: erfinv_ratio(s * s), start, stop)})"
        for start, stop in itertools.pairwise(erfinv_bounds)
    ]
    fields = {
        "erfc_limit": erfc_limit,
        "erfc": fit(erfc_excess, 1e-9, erfc_limit / (erfc_limit + ERFC_BEND), scale=1),
        "erfinv": fit(erfinv_ratio, 1e-9, erfinv_bounds[0] ** 2),
        "erfinv_tails": f"&[{', '.join(tails)}]",
        "lgamma_near": fit(*near(lambda x: mp.loggamma(x) / (x - 1) / (x - 2))),
        "lgamma_far": fit(*far(stirling), scale=GAMMA_FAR),
        "digamma_root": (root, float(mp.digamma(root))),
        "digamma_near": fit(
            *near(lambda x: (mp.digamma(x) - mp.digamma(root)) / (x - root))
        ),
        "digamma_far": fit(
            *far(lambda x: (mp.log(x) - 0.5 / x - mp.digamma(x)) * x * x),
            scale=GAMMA_FAR**2,
        ),
        "sine": fit(*periodic(mp.sincpi)),
        "cotangent": fit(
            *periodic(lambda x: mp.pi * mp.cot(mp.pi * x) * x / (1 - 4 * x * x))
        ),
    }
    body = "".join(f"{field}: {value},\n" for field, value in fields.items())
    return f"\npub(super) static {name}: Tables = Tables {{\n{body}}};\n"


if __name__ == "__main__":
    Path(__file__).with_name("tables.rs").write_text(
        "//! Written by `fit.py`. Each fit is within a quarter of a unit in the last place.\n"
        '#![allow(clippy::approx_constant, reason = "some terms tend to known constants")]\n\n'
        "use super::polynomial::{Polynomial, Tables};\n"
        + tables("SINGLE", 24, 10.25, [2.0, 4.0])
        + tables("DOUBLE", 53, 27.5, [2.25, 3.75, 6.0625])
    )
