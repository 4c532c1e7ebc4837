//! The signatures that rows are checked against where there is no JavaScript. No argument can
//! exist there, so no row can run.

use warpweft::{Axes, DType, Number, SliceItem, Tensor};

use crate::parameters::{Condition, Indices, OneOrList, Operand, Scalar};

pub struct Failure;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Copy)]
pub enum Argument {}

pub type Call = Argument;

impl Argument {
    pub fn positional<T: Decode>(self, _name: &str) -> Option<T> {
        match self {}
    }

    pub fn end(self, _keys: &[&str]) {
        match self {}
    }

    pub fn is_valid(self) -> bool {
        match self {}
    }

    pub fn option<T: Decode>(self, _key: &str) -> Option<T> {
        match self {}
    }

    pub fn decode<T: Decode>(self) -> Result<T> {
        match self {}
    }

    pub fn one_of(self, _names: &[&str]) -> Result<usize> {
        match self {}
    }

    pub fn refuse(self, _needed: &str) -> Failure {
        match self {}
    }
}

/// The types that `decode.rs` decodes.
pub trait Decode: Sized {
    fn decode(argument: Argument) -> Result<Self> {
        match argument {}
    }
}

macro_rules! decodable {
    ($($type:ty),*) => { $(impl Decode for $type {})* };
}

decodable!(bool, f32, f64, i32, i64, isize, u32, u64, usize, String);
decodable!(Axes, Condition, DType, Indices, Number, Operand, Scalar, SliceItem, Tensor);
impl<T: Decode> Decode for Option<T> {}
impl<T: Decode> Decode for Vec<T> {}
impl<T: Decode> Decode for OneOrList<T> {}
impl<T: Decode> Decode for (T, T) {}
impl<T: Decode, const N: usize> Decode for [T; N] {}
