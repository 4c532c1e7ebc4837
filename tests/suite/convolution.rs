//! Convolutions of many geometries against plain loops, and what they fuse and allocate.
//!
//! The values are small integers, whose sums are exact in any order.

use warpweft::nn::{ConvOptions, conv_transpose_with, conv_with};
use warpweft::{DType, DeviceOptions, Tensor, with_device};

use crate::support::{allowing_fallback, assert_exact, check_all, fresh_device_with};

#[derive(Clone, Copy, Debug)]
struct Axis {
    length: usize,
    taps: usize,
    stride: usize,
    dilation: usize,
    padding: (usize, usize),
}

/// With the padding that keeps the length, for odd taps and a stride of 1.
fn axis(length: usize, taps: usize, stride: usize) -> Axis {
    Axis { length, taps, stride, dilation: 1, padding: (taps / 2, (taps - 1) / 2) }
}

#[derive(Clone, Debug)]
struct Layer {
    /// The images, the groups, and the channels and the filters of each.
    counts: [usize; 4],
    axes: Vec<Axis>,
    is_transposed: bool,
}

fn layer(counts: [usize; 4], axes: &[Axis]) -> Layer {
    Layer { counts, axes: axes.to_vec(), is_transposed: false }
}

fn transposed(counts: [usize; 4], axes: &[Axis]) -> Layer {
    Layer { is_transposed: true, ..layer(counts, axes) }
}

fn small_integers(dims: &[usize], seed: u64) -> (Vec<i32>, Tensor) {
    let mut random = fastrand::Rng::with_seed(seed);
    let values = Vec::from_iter((0..dims.iter().product()).map(|_| random.i32(-3..=3)));
    let tensor = Tensor::from_slice(&values, dims);
    (values, tensor)
}

impl Layer {
    fn output_length(&self, axis: &Axis) -> Option<usize> {
        let (span, padding) =
            ((axis.taps - 1) * axis.dilation + 1, axis.padding.0 + axis.padding.1);
        match self.is_transposed {
            true => ((axis.length - 1) * axis.stride + span).checked_sub(padding),
            false => Some((axis.length + padding).checked_sub(span)? / axis.stride + 1),
        }
    }

    fn each<T>(&self, of: impl Fn(&Axis) -> T) -> Vec<T> {
        self.axes.iter().map(of).collect()
    }

    /// The input position, tap and output position of each term, for one channel and filter.
    fn terms(&self) -> Vec<[usize; 3]> {
        self.axes.iter().fold(vec![[0; 3]], |outer, axis| {
            let outputs = self.output_length(axis).unwrap();
            let (windows, reached) =
                if self.is_transposed { (axis.length, outputs) } else { (outputs, axis.length) };
            let mut terms = Vec::new();
            for [input, tap, output] in outer {
                for (window, own) in
                    (0..windows).flat_map(|it| (0..axis.taps).map(move |own| (it, own)))
                {
                    let at =
                        (window * axis.stride + own * axis.dilation).wrapping_sub(axis.padding.0);
                    let (from, to) = if self.is_transposed { (window, at) } else { (at, window) };
                    if at < reached {
                        terms.push([
                            input * axis.length + from,
                            tap * axis.taps + own,
                            output * outputs + to,
                        ]);
                    }
                }
            }
            terms
        })
    }

    /// The result in `dtype`, and what plain loops make of it.
    fn run(&self, dtype: DType) -> (Tensor, Vec<i32>) {
        let [images, groups, channels, filters] = self.counts;
        let lengths = [
            self.each(|it| it.length),
            self.each(|it| it.taps),
            self.each(|it| self.output_length(it).unwrap()),
        ];
        let [inputs, taps, outputs] = lengths.each_ref().map(|it| it.iter().product::<usize>());
        let bank = if self.is_transposed {
            [groups * channels, filters]
        } else {
            [groups * filters, channels]
        };
        let (x, input) =
            small_integers(&[&[images, groups * channels], &lengths[0][..]].concat(), 1);
        let (w, weights) = small_integers(&[&bank, &lengths[1][..]].concat(), 2);

        let (terms, mut expected) = (self.terms(), vec![0; images * groups * filters * outputs]);
        for (plane, sums) in expected.chunks_mut(outputs.max(1)).enumerate() {
            let (image_group, filter) = (plane / filters, plane % filters);
            for channel in 0..channels {
                let within = if self.is_transposed {
                    channel * filters + filter
                } else {
                    filter * channels + channel
                };
                let x = &x[(image_group * channels + channel) * inputs..];
                let w = &w[(image_group % groups * filters * channels + within) * taps..];
                for term in &terms {
                    sums[term[2]] += x[term[0]] * w[term[1]];
                }
            }
        }
        let options = ConvOptions::new()
            .stride(self.each(|it| it.stride))
            .dilation(self.each(|it| it.dilation))
            .padding(self.each(|it| it.padding))
            .groups(groups);
        let op = if self.is_transposed { conv_transpose_with } else { conv_with };
        let result = op(input.astype(dtype), weights.astype(dtype), options);
        assert_eq!(result.shape().unwrap()[2..], lengths[2], "{self:?}");
        (result, expected)
    }

    fn check(&self, dtype: DType) {
        let (result, expected) = self.run(dtype);
        let result = result.astype(DType::I32);
        if dtype == DType::F64 {
            let _ = allowing_fallback(|| result.eval()).unwrap();
        }
        assert_exact(&format!("{self:?} in {dtype}"), &result, &expected);
    }
}

fn random_layer(seed: u64) -> Layer {
    let mut random = fastrand::Rng::with_seed(seed);
    let rank = random.usize(1..=3);
    let filters = [1, 2, 3, 5, 7, 19][random.usize(..6)];
    let counts = [random.usize(1..3), random.usize(1..4), random.usize(1..5), filters];
    let mut axis = |_| Axis {
        length: random.usize(1..[70, 14, 6][rank - 1]),
        taps: random.usize(1..[8, 5, 4][rank - 1]),
        stride: random.usize(1..5),
        dilation: random.usize(1..5),
        padding: (random.usize(..5), random.usize(..5)),
    };
    Layer { counts, axes: (0..rank).map(&mut axis).collect(), is_transposed: seed % 2 == 1 }
}

on_every_device!(
    fn random_geometries() {
        let fits = |layer: &Layer| layer.axes.iter().all(|it| layer.output_length(it).is_some());
        check_all((0..200).map(random_layer).filter(fits), |layer| layer.check(DType::F32));
    }
);

on_every_device!(
    fn sizes_that_are_cut_into_tiles_and_parts() {
        let layers = [
            layer([1, 1, 3, 70], &[axis(23, 3, 1), axis(27, 3, 1)]),
            layer([1, 1, 300, 66], &[axis(14, 1, 1), axis(15, 1, 1)]),
            layer([2, 1, 180, 36], &[axis(7, 3, 1), axis(7, 3, 1)]),
            // Tiles of these share their staged input: in several boxes, images and phases.
            layer([1, 1, 2, 140], &[axis(19, 3, 1), axis(28, 3, 1)]),
            layer([3, 1, 37, 128], &[axis(13, 3, 2), axis(9, 3, 2)]),
            transposed([1, 1, 20, 133], &[axis(11, 4, 2), axis(10, 3, 2)]),
            layer([9, 1, 5, 40], &[axis(13, 3, 2), axis(13, 3, 2)]),
            layer([2, 37, 1, 1], &[axis(30, 3, 1), axis(29, 3, 1)]),
            layer([1, 2, 1, 1], &[axis(40, 5, 1), axis(1100, 3, 1)]),
            layer([1, 1, 1, 1], &[axis(8300, 301, 1)]),
            layer([1, 1, 2, 1], &[Axis { padding: (1, 1), ..axis(70_000, 70_000, 1) }]),
            layer([1, 1, 2, 2], &[Axis { dilation: 9000, ..axis(30_000, 3, 1) }]),
            layer([1, 1, 2, 9], &[axis(9, 3, 1), axis(12, 3, 1), axis(20, 3, 1)]),
            transposed([1, 1, 3, 40], &[axis(21, 3, 2), axis(33, 4, 2)]),
            transposed([1, 1, 600, 17], &[axis(18, 5, 2)]),
            transposed([1, 1, 1, 1], &[axis(400, 250, 100)]),
        ];
        check_all(layers, |layer| layer.check(DType::F32));
    }
);

on_every_device!(
    fn other_types() {
        let layers = [7, 19].map(|filters| layer([1, 1, 2, filters], &[axis(37, 2, 1)]));
        check_all([DType::I8, DType::I64, DType::F16, DType::F64], |dtype| {
            layers.iter().for_each(|layer| layer.check(dtype));
        });
        let big = Tensor::from([[[u64::MAX, 1 << 40]]]);
        let sum = conv_with(&big, Tensor::from([[[3u64, 1 << 20]]]), ConvOptions::new());
        assert_exact("wrapping", &sum, &[(1u64 << 60) - 3]);
    }
);

on_every_device!(
    fn an_epilogue_may_rearrange_the_result() {
        // Each is a shuffle of the channels, or of runs that cross the rows.
        check_all([[8, 9, 600], [72, 8, 75], [27, 16, 100]], |dims| {
            let (result, expected) =
                layer([1, 1, 2, 72], &[axis(20, 3, 1), axis(30, 3, 1)]).run(DType::F32);
            let shuffle = |it: Tensor| it.reshape(dims).swapaxes(0, 1) * 2;
            let wanted = shuffle(Tensor::from(expected)).to_vec::<i32>().unwrap();
            assert_exact(&format!("{dims:?}"), &shuffle(result.astype(DType::I32)), &wanted);
        });
    }
);

on_every_device!(
    fn a_layer_is_one_dispatch_and_stores_no_patches() {
        if !crate::support::has_routines() {
            return;
        }
        // Each of the CPU's threads has scratch of its own.
        let device = fresh_device_with(DeviceOptions::new().threads(4));
        with_device(&device, || {
            let stored =
                |dims: &[usize]| small_integers(dims, 0).1.astype(DType::F32).eval().unwrap();
            let (x, w, bias) = (stored(&[1, 2, 256, 256]), stored(&[2, 2, 9, 9]), stored(&[2]));
            let options = ConvOptions::new().padding(4).bias(bias);
            let before = device.counters();
            let _ = (conv_with(&x, &w, options) + &x).maximum(0).eval().unwrap();
            let after = device.counters();
            assert_eq!(after.dispatches - before.dispatches, 1);
            // The patches would take 42 MB.
            assert!(after.bytes_created - before.bytes_created < 8 << 20);
        });
    }
);
