//! The header of a `.npy` file: a Python dictionary of type, order and shape.
//!
//! npyz parses it, but trusts its length, its nesting and its shape, so those are checked first.

use std::io::Read;

use npyz::{Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::{Source, recognise};
use crate::{DType, ErrorKind, Result, Shape};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// The longest dictionary that is read, as in NumPy.
const MAX_TEXT: usize = 10_000;
/// The values start at a multiple of this.
const ALIGNMENT: usize = 64;

pub(super) struct Header {
    pub shape: Shape,
    pub dtype: DType,
    pub is_big_endian: bool,
    pub is_fortran: bool,
    /// The bytes before the values.
    pub length: u64,
}

impl Header {
    pub fn read(reader: &mut dyn Read, source: &Source) -> Result<Header> {
        let failed = |error| source.failed(error);
        let mut bytes = Vec::new();
        reader.take(8).read_to_end(&mut bytes).map_err(failed)?;
        let mut length = [0; 4];
        let length_field = match bytes.strip_prefix(MAGIC) {
            Some([1, 0]) => &mut length[..2],
            Some([2 | 3, 0]) => &mut length[..],
            Some([major, minor]) => {
                return Err(source.invalid(format!("its version, {major}.{minor}, is unknown")));
            }
            Some(_) => return Err(source.invalid("it is truncated")),
            None => {
                let reason = recognise(&bytes).unwrap_or("it does not start with \\x93NUMPY");
                return Err(source.invalid(reason));
            }
        };
        reader.read_exact(length_field).map_err(failed)?;
        bytes.extend_from_slice(length_field);
        let (start, length) = (bytes.len(), u32::from_le_bytes(length) as usize);
        if length > MAX_TEXT {
            let reason = format!("its header of {length} bytes is over the limit of {MAX_TEXT}");
            return Err(source.invalid(reason));
        }
        bytes.resize(start + length, 0);
        reader.read_exact(&mut bytes[start..]).map_err(failed)?;
        Header::parse(&bytes, start).map_err(|reason| source.invalid(reason))
    }

    fn parse(bytes: &[u8], text_start: usize) -> Result<Header, String> {
        let shape = checked_shape(&String::from_utf8_lossy(&bytes[text_start..]))?;
        let parsed = NpyHeader::from_reader(bytes).map_err(|error| {
            // A syntax error goes on to quote the whole header.
            let error = error.to_string();
            let cause = error.split("-->").next().unwrap_or_default();
            format!("its header is damaged: {}", cause.trim_end_matches([' ', ':']))
        })?;
        let npyz::DType::Plain(element) = parsed.dtype() else { return Err(refusal("structured")) };
        Ok(Header {
            shape,
            dtype: dtype_of(&element)?,
            is_big_endian: element.endianness() == Endianness::Big,
            is_fortran: parsed.order() == Order::Fortran,
            length: bytes.len() as u64,
        })
    }
}

fn refusal(kind: &str) -> String {
    format!("{kind} arrays are not supported")
}

/// The shape in a header whose only brackets are the dictionary's and the shape's.
fn checked_shape(text: &str) -> Result<Shape, String> {
    let descr = text.split_once("descr").map(|(_, rest)| rest);
    if descr.is_some_and(|rest| rest.trim_start_matches(['\'', '"', ':', ' ']).starts_with('[')) {
        return Err(refusal("structured"));
    }
    // These types have a unit in brackets, such as `<M8[ns]`.
    if text.contains("M8") || text.contains("m8") {
        return Err(refusal("datetime and timedelta"));
    }
    if !text.matches(['{', '(', '[']).eq(["{", "("]) {
        return Err("its header is not a flat dictionary with one shape".into());
    }
    let inside = text.split(['(', ')']).nth(1).unwrap_or_default();
    let dims = inside.split(',').map(str::trim).filter(|dim| !dim.is_empty()).map(str::parse);
    let dims: Vec<usize> =
        dims.collect::<Result<_, _>>().map_err(|error| format!("its shape is damaged: {error}"))?;
    Shape::new(&dims).map_err(|error| error.to_string())
}

/// NumPy's letter for the kind of `dtype`, if it has that type.
fn kind_of(dtype: DType) -> Option<&'static str> {
    match dtype {
        DType::BF16 => None,
        DType::Bool => Some("b"),
        _ if dtype.is_float() => Some("f"),
        _ if dtype.is_complex() => Some("c"),
        _ if dtype.is_signed_integer() => Some("i"),
        _ => dtype.is_unsigned_integer().then_some("u"),
    }
}

fn dtype_of(element: &TypeStr) -> Result<DType, String> {
    let kind = element.type_char();
    let found = DType::ALL.iter().copied().find(|&dtype| {
        kind_of(dtype) == Some(kind.to_str()) && dtype.size() as u64 == element.size_field()
    });
    found.ok_or_else(|| match kind {
        TypeChar::Object => refusal("object"),
        TypeChar::ByteStr | TypeChar::UnicodeStr => refusal("string"),
        _ => refusal(&format!("'{element}'")),
    })
}

/// A version 1 header for row-major, little-endian values.
pub(super) fn encode(shape: &Shape, dtype: DType) -> Result<Vec<u8>> {
    let needed = "a type that NumPy has; convert the tensor with `astype` first";
    let kind = kind_of(dtype).ok_or(ErrorKind::DType { dtype, needed })?;
    let (order, size) = (if dtype.size() == 1 { '|' } else { '<' }, dtype.size());
    let dims = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let comma = if shape.len() == 1 { "," } else { "" };
    let text = format!(
        "{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({dims}{comma}), }}"
    );
    let start = MAGIC.len() + 4;
    let width = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start - 1;
    let text = format!("{text:width$}\n");
    Ok([MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat())
}
