//! Where the windows of a convolution or a pool lie, from the attributes that they all share.

use super::Call;
use super::call::{bad_node, required, to_length};
use crate::{Number, PadOptions, Result, SliceItem, SlidingWindowOptions, Tensor};

pub const AUTO_PAD: &[(&str, &[&str])] =
    &[("auto_pad", &["", "NOTSET", "SAME_LOWER", "SAME_UPPER", "VALID"])];

/// Keeps the products of two sizes within an `i64`, and positions within an `i32`.
const MAX_SIZE: i64 = 1 << 30;

/// The windows along one spatial axis.
#[derive(Clone, Copy)]
pub struct Slide {
    pub length: i64,
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
    pub before: i64,
    pub after: i64,
    /// Whether a last window may reach past the padding.
    pub rounds_up: bool,
}

impl Slide {
    pub fn span(&self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }

    /// How many windows there are.
    pub fn count(&self) -> i64 {
        let slack = self.before + self.length + self.after - self.span();
        let whole = slack.div_euclid(self.stride) + 1;
        let has_part = slack % self.stride != 0 && whole * self.stride < self.before + self.length;
        whole + i64::from(self.rounds_up && has_part)
    }

    /// Shares out padding. The end gets the odd one for `SAME_UPPER`, and otherwise the start.
    pub fn pad_by(&mut self, total: i64, auto_pad: &str) {
        self.before = if auto_pad == "SAME_UPPER" { total / 2 } else { total - total / 2 };
        self.after = total - self.before;
    }
}

pub struct Sliding {
    pub axes: Vec<Slide>,
}

pub fn auto_pad<'a>(call: &Call<'a>) -> Result<&'a str> {
    Ok(call.string("auto_pad")?.filter(|mode| !mode.is_empty()).unwrap_or("NOTSET"))
}

fn checked(name: &str, values: Vec<i64>, count: usize, least: i64) -> Result<Vec<i64>> {
    match values.len() == count && values.iter().all(|it| (least..=MAX_SIZE).contains(it)) {
        true => Ok(values),
        false => Err(bad_node(format!(
            "{name} must be {count} numbers from {least} to {MAX_SIZE}, not {values:?}"
        ))),
    }
}

/// An attribute of `count` sizes, whose default is also the least that they may be.
pub fn sizes(call: &Call, name: &'static str, count: usize, least: i64) -> Result<Vec<i64>> {
    let values = call.ints(name)?.unwrap_or_else(|| vec![least; count]);
    checked(&format!("`{name}`"), values, count, least)
}

/// The lengths after the batch and channel axes.
pub fn spatial_lengths(x: &Tensor) -> Result<Vec<usize>> {
    match &*x.shape()? {
        [_, _, lengths @ ..] if !lengths.is_empty() => Ok(lengths.to_vec()),
        _ => Err(bad_node(format!("{} lacks a batch, a channel or a spatial axis", x.shape()?))),
    }
}

fn signed(lengths: &[usize]) -> Vec<i64> {
    lengths.iter().map(|&length| length as i64).collect()
}

impl Sliding {
    /// The attributes as they stand, with no automatic padding.
    pub fn read(call: &Call, lengths: &[usize], taps: Vec<i64>) -> Result<Sliding> {
        let rank = lengths.len();
        let lengths = checked("the spatial lengths", signed(lengths), rank, 0)?;
        let taps = checked("the kernel's shape", taps, rank, 1)?;
        if call.ints("kernel_shape")?.is_some_and(|declared| declared != taps) {
            return Err(bad_node(format!("`kernel_shape` is not the weights' {taps:?}")));
        }
        let (strides, dilations) =
            (sizes(call, "strides", rank, 1)?, sizes(call, "dilations", rank, 1)?);
        let is_explicit = auto_pad(call)? == "NOTSET";
        let pads = if is_explicit { sizes(call, "pads", 2 * rank, 0)? } else { vec![0; 2 * rank] };
        let rounds_up = is_explicit && call.flag("ceil_mode", false)?;
        let slide = |at: usize| Slide {
            length: lengths[at],
            taps: taps[at],
            stride: strides[at],
            dilation: dilations[at],
            before: pads[at],
            after: pads[rank + at],
            rounds_up,
        };
        Ok(Sliding { axes: (0..rank).map(slide).collect() })
    }

    /// [`Sliding::read`] for the spatial axes of `x` and the taps of `weights`.
    pub fn read_filters(call: &Call, x: &Tensor, weights: &Tensor) -> Result<Sliding> {
        Sliding::read(call, &spatial_lengths(x)?, signed(&spatial_lengths(weights)?))
    }

    /// The windows of a pool over the first input.
    pub fn of_pool(call: &Call) -> Result<Sliding> {
        let taps = required("kernel_shape", call.ints("kernel_shape")?)?;
        Sliding::read(call, &spatial_lengths(call.input(0)?)?, taps)?.padded(call)
    }

    /// Applies `auto_pad`, and checks that a window fits.
    pub fn padded(mut self, call: &Call) -> Result<Sliding> {
        let mode = auto_pad(call)?;
        for axis in &mut self.axes {
            if mode.starts_with("SAME") {
                let last_stride = (axis.length - 1).rem_euclid(axis.stride) + 1;
                axis.pad_by((axis.span() - last_stride).max(0), mode);
            }
            if axis.count() < 1 {
                let (span, length) = (axis.span(), axis.before + axis.length + axis.after);
                return Err(bad_node(format!("a window of {span} does not fit in {length}")));
            }
        }
        Ok(self)
    }

    /// One size for each axis.
    pub fn each(&self, size: impl Fn(&Slide) -> i64) -> Result<Vec<usize>> {
        self.axes.iter().map(|axis| to_length("a window's size", size(axis))).collect()
    }

    pub fn pads(&self) -> Result<Vec<(usize, usize)>> {
        Ok(self.each(|it| it.before)?.into_iter().zip(self.each(|it| it.after)?).collect())
    }

    /// Pads the last axes of `x` for [`Sliding::windows`].
    pub fn pad(&self, x: &Tensor, fill: impl Into<Number>) -> Result<Tensor> {
        let reach = |it: &Slide| (it.count() - 1) * it.stride + it.span();
        let after = self.each(|it| (reach(it) - it.before - it.length).max(0))?;
        let mut widths = vec![(0, 0); x.ndim()? - self.axes.len()];
        widths.extend(self.each(|it| it.before)?.into_iter().zip(after));
        Ok(x.pad_with(widths, PadOptions::new().constant_value(fill)))
    }

    /// A view in which the spatial axes count windows, and as many new last axes count taps.
    pub fn windows(&self, padded: &Tensor) -> Result<Tensor> {
        let steps = SlidingWindowOptions::new().step(self.each(|it| it.stride)?);
        let spans = padded.sliding_window_view_with(self.each(Slide::span)?, self.last(), steps);
        let mut items = vec![SliceItem::Ellipsis];
        items.extend(self.axes.iter().map(|it| SliceItem::from(..it.count())));
        items.extend(self.axes.iter().map(|it| SliceItem::from(..).step(it.dilation)));
        Ok(spans.slice(items))
    }

    /// The last axes of a tensor, one for each spatial axis.
    pub fn last(&self) -> Vec<isize> {
        (-(self.axes.len() as isize)..0).collect()
    }

    /// The elements in one channel of the input.
    pub fn plane(&self) -> Result<usize> {
        plane_size(&self.each(|it| it.length)?)
    }

    /// The [`Sliding::windows`] of the row-major positions in a plane. Padding is one past the end.
    pub fn positions(&self) -> Result<Tensor> {
        let plane = Tensor::arange(self.plane()?).reshape(self.each(|it| it.length)?);
        self.windows(&self.pad(&plane, self.plane()?)?)
    }
}

/// The product of `lengths`, which positions of 32 bits must be able to reach.
pub fn plane_size(lengths: &[usize]) -> Result<usize> {
    let size = lengths.iter().fold(1usize, |size, &length| size.saturating_mul(length));
    match size <= MAX_SIZE as usize {
        true => Ok(size),
        false => Err(bad_node(format!("{lengths:?} has over {MAX_SIZE} positions"))),
    }
}
