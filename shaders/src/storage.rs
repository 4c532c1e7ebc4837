//! How each buffer is declared, and how elements get in and out of it.
//!
//! Buffers hold dense values, padded to 32 bytes. WGSL has nothing narrower than
//! a word, so narrower elements are shifted in and out of `u32`s.

use warpweft_core::DType;
use warpweft_core::kernel::Register;

use crate::arithmetic::{from_bits, to_bits, type_name};
use crate::code::{Code, put};

/// A storage binding.
pub struct Storage {
    /// Its name in the shader.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Whether it is an array of quads: aligned groups of four elements that move as one.
    pub quads: bool,
}

impl Storage {
    fn is_narrow(&self) -> bool {
        self.dtype.size() < 4
    }

    fn register_type(&self) -> &'static str {
        type_name(Register::of(self.dtype))
    }

    /// The type that holds four elements.
    pub fn quad_type(&self) -> String {
        match self.dtype.size() {
            1 => "u32".to_owned(),
            2 => "vec2<u32>".to_owned(),
            4 => format!("vec4<{}>", self.register_type()),
            _ => format!("array<{}, 4>", self.register_type()),
        }
    }

    /// Declares the binding.
    pub fn declare(&self, code: &mut Code, binding: usize, writable: bool) {
        let item = match (self.quads, self.is_narrow()) {
            (true, _) => self.quad_type(),
            (false, true) if writable => "atomic<u32>".to_owned(),
            (false, true) => "u32".to_owned(),
            (false, false) => self.register_type().to_owned(),
        };
        let (name, access) = (&self.name, if writable { "read_write" } else { "read" });
        put!(code, "@group(0) @binding({binding}) var<storage, {access}> {name}: array<{item}>;");
    }

    /// Whether [`Self::load`] names its position more than once.
    pub fn repeats_position(&self) -> bool {
        self.quads || self.is_narrow()
    }

    /// The element at the position `at`.
    pub fn load(&self, at: &str) -> String {
        let name = &self.name;
        if self.quads {
            self.element(&format!("{name}[{at} / 4u]"), &format!("({at} % 4u)"))
        } else if self.is_narrow() {
            let (word, shift) = self.word_and_shift(at);
            from_bits(self.dtype, &format!("{name}[{word}] >> {shift}"))
        } else {
            format!("{name}[{at}]")
        }
    }

    /// Writes one element. Its neighbours in a word may be other invocations'.
    pub fn store(&self, code: &mut Code, at: &str, value: &str) {
        let name = &self.name;
        if !self.is_narrow() {
            return put!(code, "{name}[{at}] = {value};");
        }
        let (word, shift) = self.word_and_shift(&format!("{name}_at"));
        let mask = (1u32 << (8 * self.dtype.size())) - 1;
        put!(code, "let {name}_at = {at};");
        put!(code, "atomicAnd(&{name}[{word}], ~({mask:#x}u << {shift}));");
        put!(code, "atomicOr(&{name}[{word}], {} << {shift});", to_bits(self.dtype, value));
    }

    /// One element of a quad.
    pub fn element(&self, quad: &str, point: &str) -> String {
        if !self.is_narrow() {
            return format!("{quad}[{point}]");
        }
        let (word, shift) = self.word_and_shift(point);
        let word = if self.dtype.size() == 1 { quad.to_owned() } else { format!("{quad}[{word}]") };
        from_bits(self.dtype, &format!("{word} >> {shift}"))
    }

    /// A quad without its first element, and with `value` as its last. Assigning
    /// at an index instead could move the quad out of registers.
    pub fn shifted_in(&self, quad: &str, value: &str) -> String {
        let bits = to_bits(self.dtype, value);
        match self.dtype.size() {
            1 => format!("({quad} >> 8u) | ({bits} << 24u)"),
            2 => format!("({quad} >> vec2(16u)) | (vec2({quad}.y, {bits}) << vec2(16u))"),
            4 => format!("vec4({quad}.yzw, {value})"),
            _ => format!("array({quad}[1], {quad}[2], {quad}[3], {value})"),
        }
    }

    fn word_and_shift(&self, at: &str) -> (String, String) {
        let (in_word, bits) = (4 / self.dtype.size(), 8 * self.dtype.size());
        (format!("{at} / {in_word}u"), format!("({at} % {in_word}u * {bits}u)"))
    }
}
