//! Padding, rolling, tiling and sliding windows.

use warpweft::{DType, PadMode, PadOptions, Result, SlidingWindowOptions, Tensor, s};

use crate::support::{Case, assert_exact, check_all, check_cases};

const PICTURE_WIDTHS: [(usize, usize); 3] = [(1, 0), (2, 3), (0, 0)];

const CASES: &[Case] = &[
    ("pad_constant", |x| vec![x[0].pad((2, 1))]),
    ("pad_edge", |x| vec![x[0].pad_with((2, 1), PadMode::Edge)]),
    ("pad_reflect", |x| vec![x[0].pad_with((2, 1), PadMode::Reflect)]),
    ("pad_symmetric", |x| vec![x[0].pad_with((2, 1), PadMode::Symmetric)]),
    ("pad_wrap", |x| vec![x[0].pad_with((2, 1), PadMode::Wrap)]),
    ("pad_constant_wide", |x| vec![x[0].pad((13, 5))]),
    ("pad_edge_wide", |x| vec![x[0].pad_with((13, 5), PadMode::Edge)]),
    ("pad_reflect_wide", |x| vec![x[0].pad_with((13, 5), PadMode::Reflect)]),
    ("pad_symmetric_wide", |x| vec![x[0].pad_with((13, 5), PadMode::Symmetric)]),
    ("pad_wrap_wide", |x| vec![x[0].pad_with((13, 5), PadMode::Wrap)]),
    ("pad_picture", |x| vec![x[0].pad_with(PICTURE_WIDTHS, PadMode::Reflect)]),
    ("pad_value", |x| vec![x[0].pad_with(PICTURE_WIDTHS, PadOptions::new().constant_value(7))]),
    ("pad_rows", |x| vec![x[0].pad_with([(4, 1), (0, 0)], PadMode::Wrap)]),
    ("roll", |x| vec![x[0].roll(-7, -1)]),
    ("roll_flat", |x| vec![x[0].roll(4, ..)]),
    ("roll_axes", |x| vec![x[0].roll([-1, 2], [1, 0])]),
    ("roll_apart", |x| vec![x[0].roll(1, [0, 2])]),
    ("tile", |x| vec![x[0].tile([2, 3])]),
    ("repeat", |x| vec![x[0].repeat(3, 0)]),
    ("sliding_window_view", |x| vec![x[0].sliding_window_view(3, -1)]),
    ("sliding_window_step", |x| {
        let options = SlidingWindowOptions::new().step([5, 1]);
        vec![x[0].sliding_window_view_with([4, 2], [1, 0], options)]
    }),
];

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("padding", CASES);
    }
);

fn life(cells: &Tensor) -> Tensor {
    let shifts = (-1..=1).flat_map(|down| (-1..=1).map(move |right| [down, right]));
    let block = shifts.map(|shift| cells.roll(shift, [0, 1])).reduce(|a, b| a + b).unwrap();
    (block.equal(3) | (block.equal(4) & cells.equal(1))).astype(DType::U8)
}

on_every_device!(
    fn a_glider_crosses_the_edges_in_one_dispatch_a_step() -> Result<()> {
        let (rows, cols) = (7, 100);
        let board = |moved: usize| {
            let mut cells = vec![0u8; rows * cols];
            for (row, col) in [(4, 98), (5, 99), (6, 97), (6, 98), (6, 99)] {
                cells[(row + moved) % rows * cols + (col + moved) % cols] = 1;
            }
            cells
        };
        let mut cells = Tensor::from_vec(board(0), [rows, cols]);
        assert_eq!(life(&cells).explain()?.steps().len(), 1);
        for _ in 0..12 {
            cells = life(&cells).eval()?;
        }
        assert_exact("glider", &cells, &board(3));
        Ok(())
    }
);

on_every_device!(
    fn indices_that_only_look_like_a_run_are_taken_one_by_one() {
        let x = Tensor::from(Vec::from_iter(0..100));
        let run = |start: i32| Vec::from_iter(start..start + 64);
        let mut swapped = run(5);
        swapped.swap(3, 9);
        check_all([run(36), run(-10), run(-100), swapped], |indices| {
            let expected = Vec::from_iter(indices.iter().map(|index| index.rem_euclid(100)));
            assert_exact("take", &x.take(indices, 0), &expected);
        });
        let mut far = Vec::from_iter(0..64i64);
        far[7] += 1 << 32;
        for indices in [Tensor::from(run(37)), Tensor::from(run(-101)), Tensor::from(far)] {
            let message = x.take(indices, 0).to_bytes().unwrap_err().to_string();
            assert!(message.contains("out of range"), "{message}");
        }
    }
);

on_every_device!(
    fn large_pads_agree_with_a_loop() {
        let (rows, cols, channels) = (70, 81, 3);
        let x = Tensor::from(Vec::from_iter(1..=rows * cols * channels));
        let x = x.reshape([rows, cols, channels]);
        type Source = fn(i32, i32) -> Option<i32>;
        let modes: [(PadMode, Source); 3] = [
            (PadMode::Constant, |at, n| (0..n).contains(&at).then_some(at)),
            (PadMode::Wrap, |at, n| Some(at.rem_euclid(n))),
            (PadMode::Reflect, |at, n| Some(n - 1 - (at.rem_euclid(2 * n - 2) - (n - 1)).abs())),
        ];
        let widths = [[(2, 3), (0, 200)], [(0, 0), (4, 1)], [(75, 1), (0, 0)]];
        let rows_of_table = modes.into_iter().flat_map(|mode| widths.map(|widths| (mode, widths)));
        check_all(rows_of_table, |((mode, source), [down, across])| {
            let along = |(before, after): (usize, usize), n: i32| {
                (-(before as i32)..n + after as i32).map(move |at| source(at, n))
            };
            let pixels = along(down, rows).flat_map(|r| along(across, cols).map(move |c| r.zip(c)));
            let expected = pixels.flat_map(|pixel| {
                (1..=channels).map(move |k| pixel.map_or(0, |(r, c)| (r * cols + c) * channels + k))
            });
            assert_exact(
                "pad",
                &x.pad_with([down, across, (0, 0)], mode),
                &Vec::from_iter(expected),
            );
        });
    }
);

on_every_device!(
    fn large_rolls_of_bytes_agree_with_a_loop() {
        let (rows, cols) = (131, 133);
        let value = |row: isize, col: isize| (row * 7 + col * 13) as u8;
        let values = |[down, right]: [isize; 2]| {
            let row = move |row: isize| {
                (0..cols).map(move |col| {
                    value((row - down).rem_euclid(rows), (col - right).rem_euclid(cols))
                })
            };
            Vec::from_iter((0..rows).flat_map(row))
        };
        let x = Tensor::from_vec(values([0, 0]), [rows as usize, cols as usize]);
        check_all([[1, -1], [0, 16], [-16, 0], [130, 134], [17, 1], [0, 0]], |[down, right]| {
            assert_exact("both", &x.roll([right, down], [1, 0]), &values([down, right]));
            assert_exact("each", &x.roll(down, 0).roll(right, 1), &values([down, right]));
        });
    }
);

#[test]
fn rolls_of_a_large_board_share_one_copy_and_take_no_index() -> Result<()> {
    let plan = life(&life(&Tensor::from_vec(vec![1u8; 1 << 16], [256, 256]))).explain()?;
    // Nine pieces for each copy, and the last stencil. The first is the middle of the second copy.
    assert_eq!(plan.steps().len(), 19, "{plan}");
    assert!(!plan.to_string().contains("gather"), "{plan}");
    Ok(())
}

on_every_device!(
    fn nested_concatenations_write_each_piece_once() -> Result<()> {
        let column = |value: i32| Tensor::from([[value], [-value]]);
        let wide = (2..5).fold(column(1), |left, next| Tensor::concat([left, column(next)], 1));
        let tall = Tensor::concat([Tensor::from([[9, 8, 7, 6]]), wide.clone()], 0);
        assert_eq!(tall.explain()?.steps().len(), 5);
        assert_exact("once", &tall, &[9, 8, 7, 6, 1, 2, 3, 4, -1, -2, -3, -4]);
        // What is needed twice is stored, or doubling would take a kernel for each element.
        let doubled = (0..10).fold(column(1), |half, _| Tensor::concat([&half, &half], 0));
        assert_eq!(doubled.explain()?.steps().len(), 20);
        assert_exact("twice", &doubled, &[1, -1].repeat(1 << 10));
        Ok(())
    }
);

#[test]
fn a_padded_stencil_copies_once() -> Result<()> {
    let padded = Tensor::from_vec(vec![1.0f32; 64 * 64], [64, 64]).pad_with(1, PadMode::Edge);
    let sum = padded.slice(s![2.., 1..-1]) + padded.slice(s![1..-1, 2..]);
    let explanation = sum.explain()?;
    assert!(explanation.steps().len() <= 3, "{explanation}");
    Ok(())
}

#[test]
fn bad_arguments_are_refused() {
    let (x, none) = (Tensor::ones([2, 3]), Tensor::ones([0, 3]));
    let (bytes, still) = (x.astype(DType::U8), SlidingWindowOptions::new().step(0));
    let rows = [
        (x.pad([(1, 1); 3]), "pad: `widths` is [(1, 1), (1, 1), (1, 1)], but must be one value"),
        (x.pad(usize::MAX), "pad: `an axis's length` is"),
        (x.pad(1 << 40), "pad: the shape"),
        (
            none.pad_with(1, PadMode::Wrap),
            "pad: got the shape [0, 3], but needs elements on axis 0",
        ),
        (bytes.pad_with(1, PadOptions::new().constant_value(-1)), "pad: -1 does not fit u8"),
        (x.roll(1, 2), "roll: axis 2 is out of range"),
        (x.roll([1, 2], 0), "roll: `shift` is [1, 2]"),
        (x.tile([usize::MAX]), "tile: `an axis's length` is"),
        (x.repeat(2, -3), "repeat: axis -3 is out of range"),
        (
            x.sliding_window_view(4, 1),
            "sliding_window_view: got the shape [2, 3], but needs a window",
        ),
        (x.sliding_window_view_with(1, 1, still), "sliding_window_view: `step` is 0"),
    ];
    check_all(rows, |(tensor, start)| {
        let message = tensor.shape().unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    });
}
