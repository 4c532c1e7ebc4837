//! `.safetensors`: what the Python package wrote, what we write, and what must be refused.

use std::fs;

use warpweft::safetensors::{self, Reader, SaveOptions};
use warpweft::{DType, Result, Tensor, npz, with_device};

use crate::files::{assert_malformed, contents, fixture, names_in};
use crate::support::{assert_exact, check_all, fresh_device};

fn file_with(header: &str, values: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), values].concat()
}

fn entry(name: &str, dtype: &str, shape: &str, [start, end]: [u64; 2]) -> String {
    format!(r#""{name}":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#)
}

fn listed(tensors: &[(String, Tensor)]) -> Vec<String> {
    tensors.iter().map(|(name, x)| format!("{name} {x:?}")).collect()
}

#[test]
fn reads_and_writes_every_type_as_the_python_package_does() -> Result<()> {
    let tensors = safetensors::load(fixture("types.safetensors"))?;
    assert_eq!(tensors.len(), DType::ALL.len() - 1);
    check_all(&tensors, |(name, x)| {
        let short = name.replace("uint", "u").replace("int", "i").replace("float", "f");
        assert_eq!((x.dtype().unwrap().name(), &*x.shape().unwrap()), (&*short, &[2, 3][..]));
        let expected = if name == "bool" { [0, 1, 1, 1, 1, 1] } else { [0, 1, 2, 3, 4, 100] };
        let real = if name == "complex64" { x.real() } else { x.clone() };
        assert_exact(name, &real.astype(DType::I32), &expected);
    });
    assert_eq!(pollster::block_on(safetensors::to_bytes(tensors))?, contents("types.safetensors"));
    Ok(())
}

on_every_device!(
    fn writes_what_it_computes_with_its_metadata() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.safetensors");
        let mut file = Reader::open(fixture("named.safetensors"))?;
        assert_eq!(format!("{:?}", file.metadata()), r#"{"note": "two\nlines"}"#);
        let tensors = [
            ("größe/\"重み\"", file.read("größe/\"重み\"")?),
            ("z", Tensor::arange(6).reshape([2, 3]) + 1.0),
            ("a", Tensor::zeros_with([2, 0], DType::U8)),
        ];
        safetensors::save_with(&path, tensors, SaveOptions::new().metadata(file.metadata()))?;
        assert_eq!(fs::read(&path).unwrap(), contents("named.safetensors"));
        assert!(file.read("absent").unwrap_err().to_string().contains("\"absent\""));
        Ok(())
    }
);

on_every_device!(
    fn computes_a_file_in_one_plan() -> Result<()> {
        let (device, x) = (fresh_device(), Tensor::from([3, 1, 2]));
        let tensors = [("least", x.min(0)), ("greatest", x.max(0))];
        let bytes = pollster::block_on(with_device(&device, || safetensors::to_bytes(tensors)))?;
        assert_eq!(device.counters().dispatches, 1);
        assert_exact("greatest", &safetensors::from_bytes(&bytes)?[1].1, &[3]);
        Ok(())
    }
);

#[test]
fn keeps_the_order_given_and_aligns_each_tensor() -> Result<()> {
    let tensors = [("narrow", Tensor::from([7u8])), ("wide", Tensor::from([-1i64]))];
    let bytes = pollster::block_on(safetensors::to_bytes(tensors))?;
    assert_eq!((bytes.len() % 8, &bytes[bytes.len() - 2..]), (1, &[0xFF, 7][..]));
    let tensors = safetensors::from_bytes(&bytes)?;
    assert_eq!(listed(&tensors), ["narrow Tensor([1], u8)", "wide Tensor([1], i64)"]);
    assert_exact("narrow", &tensors[0].1, &[7u8]);
    let empty = pollster::block_on(safetensors::to_bytes(Vec::<(String, Tensor)>::new()))?;
    assert!(safetensors::from_bytes(&empty)?.is_empty());
    Ok(())
}

#[test]
fn reads_files_that_other_writers_lay_out_differently() -> Result<()> {
    let (x, flags) = (entry("x", "I16", "[1]", [3, 5]), entry("flags", "BOOL", "[3]", [0, 3]));
    // This length starts with the bytes that a zip archive does.
    let header = format!("{:19280}", format!(r#"{{ {x}, "__metadata__": null, {flags} }}"#));
    let tensors = safetensors::from_bytes(&file_with(&header, &[0, 200, 1, 1, 2]))?;
    assert_exact("unaligned", &tensors[0].1, &[0x0201i16]);
    assert_exact("any byte but 0 is true", &tensors[1].1.astype(DType::I32), &[0, 1, 1]);
    Ok(())
}

#[test]
fn refuses_false_headers_before_allocating() {
    let floats = |name, shape, offsets| entry(name, "F32", shape, offsets);
    let first = floats("x", "[1]", [0, 4]);
    let many_axes = format!("{:?}", [1; 33]);
    let cases = [
        (floats("x", "[274877906944]", [0, 1 << 40]), "1099511627776 bytes, but there are 8"),
        (floats("x", "[274877906944]", [0, 8]), "1099511627776 bytes, but its offsets are 0 and 8"),
        (floats("x", "[4294967296, 4294967296]", [0, 0]), "over the limit of 2^59"),
        (floats("x", &many_axes, [0, 4]), "33 axes"),
        (floats("x", "[-2]", [0, 8]), "damaged: \"x\": invalid value"),
        (floats("x", "[2]", [8, 0]), "offsets are 8 and 0"),
        (floats("x", "[1]", [4, 8]), "\"x\": its values follow a gap"),
        (first.clone(), "too long"),
        (format!("{first},{}", floats("y", "[2]", [0, 8])), "\"y\": its values overlap"),
        (format!("{first},{}", floats("x", "[1]", [4, 8])), "same name, \"x\""),
        (entry("x", "F128", "[2]", [0, 8]), "`F128`"),
        (r#""x":{"dtype":"F32"}"#.into(), "missing field `shape`"),
        (r#""__metadata__":{"epoch":7}"#.into(), "expected a string"),
        (format!(r#""x":{{"other":{}"#, "[".repeat(100_000)), "header is damaged"),
    ];
    check_all(cases, |(entries, cause)| {
        let file = file_with(&format!("{{{entries}}}"), &[0; 8]);
        assert_malformed(safetensors::from_bytes(&file), cause);
    });
    assert_malformed(safetensors::from_bytes(&file_with("[]", &[])), "an object of tensors");
    assert_malformed(safetensors::from_bytes(&[0xFF; 16]), "over the limit of 100000000");
    assert_malformed(safetensors::from_bytes(&99_000_000u64.to_le_bytes()), "truncated");
}

#[test]
fn refuses_foreign_and_damaged_files() {
    assert_malformed(safetensors::load(fixture("float8.safetensors")), "\"scale\": F8_E4M3 ");
    assert_malformed(safetensors::load(fixture("stored.npz")), "`npz::load`");
    assert_malformed(safetensors::load(fixture("scalar.npy")), "`Tensor::load`");
    assert_malformed(safetensors::from_bytes(b"version https://git-lfs"), "Git LFS");
    assert_malformed(safetensors::from_bytes(b""), "empty");
    assert_malformed(Tensor::load(fixture("named.safetensors")), "`safetensors::load`");
    assert_malformed(npz::load(fixture("named.safetensors")), "`safetensors::load`");

    let file = contents("named.safetensors");
    for at in 1..file.len() {
        assert_malformed(safetensors::from_bytes(&file[..at]), "truncated");
        for flip in [1, 0xFF] {
            let mut changed = file.clone();
            changed[at] ^= flip;
            assert!(safetensors::from_bytes(&changed).ok().is_none_or(|read| read.len() == 3));
        }
    }
}

#[test]
fn a_failed_save_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    fs::write(&path, "before").unwrap();
    let x = Tensor::from([1.0f32]);
    let cases = [
        (vec![("x", x.astype(DType::Complex128))], "got complex128"),
        (vec![("x", x.take([3], 0))], "out of range"),
        (vec![("x", x.clone()), ("x", x.clone())], "\"x\" twice"),
        (vec![("__metadata__", x)], "the metadata has that one"),
    ];
    check_all(cases, |(tensors, cause)| {
        let message = safetensors::save(&path, tensors).unwrap_err().to_string();
        assert!(message.contains(cause), "{cause:?} is not in {message}");
    });
    assert_eq!(names_in(folder.path()), ["kept"]);
    assert_eq!(fs::read(&path).unwrap(), b"before");
}
