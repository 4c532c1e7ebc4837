//! Each form of transform on contiguous lines, in terms of rustfft's complex one.
//!
//! A real line of even length is *packed*: read as complex values, it takes a transform of half
//! the length, and one more sweep separates the spectra of its even and odd samples.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use rustfft::num_complex::Complex;
use warpweft_core::Result;
use warpweft_core::routine::{Fft, FftForm};

use super::plan::{Plan, Precision, Purpose};

pub struct Transform<T> {
    plan: Arc<Plan<T>>,
    form: FftForm,
    points: usize,
    writes: usize,
    /// The length of the complex transform.
    length: usize,
    scale: T,
}

impl<T: Precision> Transform<T> {
    pub fn new(fft: &Fft) -> Result<Transform<T>> {
        let (form, points, writes) = (fft.form, fft.points as usize, fft.writes() as usize);
        let is_packed = form != FftForm::Complex && points.is_multiple_of(2);
        let length = if is_packed { points / 2 } else { points };
        let plan = Plan::cached(Purpose { length, is_inverse: fft.is_inverse, is_packed })?;
        Ok(Transform { plan, form, points, writes, length, scale: T::nearest(fft.scale()) })
    }

    fn is_packed(&self) -> bool {
        self.length < self.points
    }

    /// The room that [`Transform::run`] needs for `lines` lines.
    pub fn work_bytes(&self, lines: usize) -> u64 {
        let copies = match self.form {
            FftForm::Complex => 0,
            _ if self.is_packed() => 1,
            _ => 2,
        };
        let scratch = self.plan.complex.get_immutable_scratch_len() as u64;
        (scratch + copies * lines as u64 * self.length as u64) * size_of::<Complex<T>>() as u64
    }

    pub fn run(&self, from: &[u8], to: &mut [u8], work: &mut [u8]) {
        let complex = &self.plan.complex;
        let (scratch, work) =
            cast_slice_mut(work).split_at_mut(complex.get_immutable_scratch_len());
        let mut transform = |from: &[Complex<T>], to: &mut [Complex<T>]| {
            complex.process_immutable_with_scratch(from, to, scratch);
        };
        match self.form {
            FftForm::Complex => {
                transform(cast_slice(from), cast_slice_mut(to));
                if self.scale != T::one() {
                    cast_slice_mut(to)
                        .iter_mut()
                        .for_each(|part: &mut T| *part = *part * self.scale);
                }
            }
            FftForm::HalfToReal => {
                self.run_to_real(cast_slice(from), cast_slice_mut(to), work, &mut transform);
            }
            FftForm::RealToHalf | FftForm::RealToWhole => {
                self.run_from_real(cast_slice(from), cast_slice_mut(to), work, &mut transform);
            }
        }
    }

    fn run_from_real(
        &self,
        from: &[T],
        to: &mut [Complex<T>],
        work: &mut [Complex<T>],
        transform: &mut impl FnMut(&[Complex<T>], &mut [Complex<T>]),
    ) {
        let (length, scale, bins) = (self.length, self.scale, self.points / 2 + 1);
        let (spectra, work) = work.split_at_mut(from.len() / self.points * length);
        if self.is_packed() {
            transform(cast_slice(from), spectra);
        } else {
            let values = &mut work[..from.len()];
            values.iter_mut().zip(from).for_each(|(value, &real)| *value = real.into());
            transform(values, spectra);
        }
        for (spectrum, to) in spectra.chunks(length).zip(to.chunks_mut(self.writes)) {
            let Complex { re, im } = spectrum[0];
            if self.is_packed() {
                (to[0], to[length]) = (((re + im) * scale).into(), ((re - im) * scale).into());
                let half = scale * T::nearest(0.5);
                self.mix_mirrored(spectrum, &mut to[..length], half, half);
            } else {
                to[..bins].iter_mut().zip(spectrum).for_each(|(to, bin)| *to = bin.scale(scale));
                to[0] = (re * scale).into();
            }
            complete(to, self.points);
        }
    }

    fn run_to_real(
        &self,
        from: &[Complex<T>],
        to: &mut [T],
        work: &mut [Complex<T>],
        transform: &mut impl FnMut(&[Complex<T>], &mut [Complex<T>]),
    ) {
        let (length, scale, bins) = (self.length, self.scale, self.points / 2 + 1);
        let (spectra, work) = work.split_at_mut(to.len() / self.points * length);
        for (from, spectrum) in from.chunks(bins).zip(spectra.chunks_mut(length)) {
            let first = from[0].re * scale;
            if self.is_packed() {
                let last = from[length].re * scale;
                spectrum[0] = Complex::new(first + last, first - last);
                self.mix_mirrored(&from[..length], spectrum, scale, -scale);
            } else {
                spectrum.iter_mut().zip(from).for_each(|(to, bin)| *to = bin.scale(scale));
                spectrum[0] = first.into();
                complete(spectrum, self.points);
            }
        }
        if self.is_packed() {
            transform(spectra, cast_slice_mut(to));
        } else {
            let values = &mut work[..to.len()];
            transform(spectra, values);
            to.iter_mut().zip(values).for_each(|(real, value)| *real = value.re);
        }
    }

    /// Turns bins 1 and up of a packed spectrum into the real one's, or with `odd_scale`
    /// negative turns them back. Each pair of bins `k` and `length - k` makes the same pair.
    fn mix_mirrored(
        &self,
        from: &[Complex<T>],
        to: &mut [Complex<T>],
        even_scale: T,
        odd_scale: T,
    ) {
        let mix = move |low: Complex<T>, high: Complex<T>, twiddle: Complex<T>| {
            let even = (low + high.conj()).scale(even_scale);
            let odd = (low - high.conj()).scale(odd_scale) * twiddle;
            (even + odd, (even - odd).conj())
        };
        let (middle, pairs) = (from.len() / 2, (from.len() - 1) / 2);
        let twiddles = &self.plan.twiddles;
        if from.len().is_multiple_of(2) {
            to[middle] = mix(from[middle], from[middle], twiddles[middle]).0;
        }
        let (to_low, to_high) = to.split_at_mut(middle + 1);
        let (from_low, from_high) = (&from[1..][..pairs], &from[middle + 1..][..pairs]);
        let (to_low, to_high) = (&mut to_low[1..][..pairs], &mut to_high[..pairs]);
        let sources = from_low.iter().zip(from_high.iter().rev()).zip(&twiddles[1..][..pairs]);
        let targets = to_low.iter_mut().zip(to_high.iter_mut().rev());
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for ((to_low, to_high), ((&low, &high), &twiddle)) in targets.zip(sources) {
                    (*to_low, *to_high) = mix(low, high, twiddle);
                }
            },
        );
    }
}

/// Fills whatever `spectrum` has beyond its first half with that half's conjugates.
fn complete<T: Precision>(spectrum: &mut [Complex<T>], points: usize) {
    let (half, rest) = spectrum.split_at_mut(points / 2 + 1);
    rest.iter_mut().rev().zip(&half[1..]).for_each(|(to, bin)| *to = bin.conj());
}
