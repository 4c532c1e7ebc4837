//! The forms that the arguments and results of a differentiated function may take.

use crate::Tensor;

/// A [`Tensor`], an array of them, or a `Vec` of them.
pub trait Tensors: Listed + 'static {}

impl Tensors for Tensor {}
impl<const N: usize> Tensors for [Tensor; N] {}
impl Tensors for Vec<Tensor> {}

/// Seals [`Tensors`]: no other crate can name this, or make a [`List`].
pub trait Listed {
    #[doc(hidden)]
    fn into_list(self, list: &mut List);
    #[doc(hidden)]
    fn from_list(list: List) -> Self;
}

#[derive(Debug)]
pub struct List(Vec<Tensor>);

pub(super) fn into_list(tensors: impl Tensors) -> Vec<Tensor> {
    let mut list = List(Vec::new());
    tensors.into_list(&mut list);
    list.0
}

/// The list has one tensor for each that a value of this type gave.
pub(super) fn from_list<T: Tensors>(list: Vec<Tensor>) -> T {
    T::from_list(List(list))
}

impl Listed for Tensor {
    fn into_list(self, list: &mut List) {
        list.0.push(self);
    }

    fn from_list(mut list: List) -> Self {
        list.0.remove(0)
    }
}

impl<const N: usize> Listed for [Tensor; N] {
    fn into_list(self, list: &mut List) {
        list.0.extend(self);
    }

    fn from_list(list: List) -> Self {
        std::array::from_fn(|at| list.0[at].clone())
    }
}

impl Listed for Vec<Tensor> {
    fn into_list(self, list: &mut List) {
        list.0 = self;
    }

    fn from_list(list: List) -> Self {
        list.0
    }
}
