//! The four element types.

use faer::traits::ComplexField;
use faer::traits::ext::ComplexFieldExt;
use faer::{c32, c64};

pub trait Element: ComplexField<Real: Copy> + Copy + Send + Sync + 'static {
    /// The same kind of number in double precision.
    type Wide: Element;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
    /// Divides each of `values`. A real quotient is rounded once, so equal rows cancel exactly.
    fn divide(values: &mut [Self], divisor: Self);
}

macro_rules! elements {
    ($($real:ty, $complex:ty;)*) => {$(
        impl Element for $real {
            type Wide = f64;

            fn widen(self) -> f64 {
                self as f64
            }

            fn narrow(wide: f64) -> Self {
                wide as $real
            }

            fn divide(values: &mut [Self], divisor: Self) {
                values.iter_mut().for_each(|value| *value /= divisor);
            }
        }

        impl Element for $complex {
            type Wide = c64;

            fn widen(self) -> c64 {
                c64::new(self.re.widen(), self.im.widen())
            }

            fn narrow(wide: c64) -> Self {
                Self::new(<$real>::narrow(wide.re), <$real>::narrow(wide.im))
            }

            fn divide(values: &mut [Self], divisor: Self) {
                // Scaled first, so that the divisor's square neither overflows nor vanishes.
                let size = divisor.absmax();
                let direction = divisor / size;
                let (turn, square) = (Self::conj(&direction), direction.norm_sqr());
                values.iter_mut().for_each(|value| *value = *value / size * turn / square);
            }
        }
    )*};
}

elements! {
    f32, c32;
    f64, c64;
}
