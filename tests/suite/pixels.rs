//! `to_rgba`: colormaps, ranges and colour channels.

use warpweft::{ColorOptions, Colormap, DType, Result, Tensor, s};

use crate::support::{allowing_fallback, assert_exact, check_all};

const INF: f32 = f32::INFINITY;

on_every_device!(
    fn colormaps_have_matplotlibs_colours() {
        // Entries 0, 64, 128, 192 and 255 of matplotlib 3.11's tables, rounded to bytes.
        let cases: [(&str, [[u8; 3]; 5]); 4] = [
            (
                "viridis",
                [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]],
            ),
            ("magma", [[0, 0, 4], [81, 18, 124], [183, 55, 121], [252, 137, 97], [252, 253, 191]]),
            ("inferno", [[0, 0, 4], [87, 16, 110], [188, 55, 84], [249, 142, 9], [252, 255, 164]]),
            ("gray", [[0; 3], [64; 3], [128; 3], [192; 3], [255; 3]]),
        ];
        check_all(cases, |(name, colours)| {
            let levels = Tensor::from([[0u8, 64, 128, 192, 255]]);
            let pixels = levels.to_rgba(name.parse::<Colormap>().unwrap());
            assert_exact(name, &pixels, colours.map(|[r, g, b]| [r, g, b, 255]).as_flattened());
        });
    }
);

on_every_device!(
    fn values_span_the_range() {
        let gray = || ColorOptions::from(Colormap::Gray);
        let cases: [(&str, [f32; 4], ColorOptions, [u8; 4]); 9] = [
            ("from the data", [-1.0, 0.0, 1.0, 2.0], gray(), [0, 85, 170, 255]),
            ("given", [-9.0, 1.0, 2.0, 9.0], gray().min(0.0).max(3.0), [0, 85, 170, 255]),
            ("only min", [1.0, 2.0, 3.0, -5.0], gray().min(0.0), [85, 170, 255, 0]),
            ("only max", [0.0, 1.0, 2.0, 7.0], gray().max(3.0), [0, 85, 170, 255]),
            ("all above max", [4.0, 5.0, 6.0, 7.0], gray().max(3.0), [255; 4]),
            ("a threshold", [0.0, 1.0, 1.5, 2.0], gray().min(1.0).max(1.0), [0, 0, 255, 255]),
            ("constant", [3.0; 4], gray(), [0; 4]),
            ("infinities", [-INF, 1.0, 2.0, INF], gray(), [0, 0, 255, 255]),
            ("a span that overflows", [-3e38, -1e38, 1e38, 3e38], gray(), [0, 85, 170, 255]),
        ];
        check_all(cases, |(name, values, options, expected)| {
            let pixels = Tensor::from_slice(&values, [2, 2]).to_rgba(options);
            assert_exact(name, &pixels.slice(s![.., .., 0]), &expected);
        });
    }
);

on_every_device!(
    fn nan_is_transparent_and_f64_keeps_its_precision() -> Result<()> {
        assert_exact(
            "all NaN",
            &Tensor::full([1, 2], f32::NAN).to_rgba(Colormap::Magma),
            &[0u8; 8],
        );
        let close = || Tensor::from([[1e12, f64::NAN, 1e12 + 1.0]]).to_rgba(Colormap::Gray);
        let pixels = allowing_fallback(|| close().to_vec::<u8>())?;
        assert_eq!(pixels, [0, 0, 0, 255, 0, 0, 0, 0, 255, 255, 255, 255]);
        Ok(())
    }
);

on_every_device!(
    fn channels_are_colours() {
        let cases: [(&str, Tensor, [u8; 4]); 6] = [
            ("floats", Tensor::from([[[0.2f32, 1.5, -1.0]]]), [51, 255, 0, 255]),
            ("alpha and NaN", Tensor::from([[[f32::NAN, 1.0, 0.0, 0.4]]]), [0, 255, 0, 102]),
            ("integers", Tensor::from([[[-4, 7, 300]]]), [0, 7, 255, 255]),
            ("bytes", Tensor::from([[[1u8, 2, 254, 0]]]), [1, 2, 254, 0]),
            ("booleans", Tensor::from([[[true, false, true]]]), [255, 0, 255, 255]),
            ("one channel", Tensor::from([[[5i8]]]), [68, 1, 84, 255]),
        ];
        check_all(cases, |(name, colours, expected)| {
            assert_exact(name, &colours.to_rgba(ColorOptions::new()), &expected);
        });
    }
);

on_every_device!(
    fn a_large_picture_finds_its_own_range() -> Result<()> {
        let pixels = (Tensor::row_index([256, 1001]) * 3 - 100).to_rgba(Colormap::Gray);
        let expected = Tensor::row_index([256, 1001]).astype(DType::U8).to_vec::<u8>()?;
        assert_exact("rows", &pixels.slice(s![.., .., 1]), &expected);
        Ok(())
    }
);

#[test]
fn bad_arguments_are_named() {
    let plain = ColorOptions::new;
    let cases: [(&[usize], ColorOptions, &str); 6] = [
        (&[5], plain(), "to_rgba: got the shape [5], but needs [height, width]"),
        (&[2, 2, 2], plain(), "got the shape [2, 2, 2]"),
        (&[0, 4], plain(), "at least one pixel"),
        (&[2, 2], plain().min(2.0).max(1.0), "`min` is 2.0, but must be at most `max`"),
        (&[2, 2], plain().min(f64::NAN), "`min` is NaN"),
        (&[2, 2], plain().max(1e300), "`max` is 1e300"),
    ];
    check_all(cases, |(shape, options, expected)| {
        let message = Tensor::zeros(shape).to_rgba(options).shape().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    });
    assert!("jet".parse::<Colormap>().unwrap_err().to_string().contains("\"jet\""));
}
