//! Makes nodes, folding constants and merging views on the way.
//!
//! The public ops check shapes and types, promote and broadcast before they
//! come here. Each function states what it then takes for granted.

use std::sync::Arc;

use smallvec::smallvec;

use super::{COMPILING, LAYOUTS, Node, Op, ProductBands, State};
use crate::backend::{Backend, Buffer, HostData};
use crate::kernel::{Access, Convolution};
use crate::layout::lengths;
use crate::routine::Routine;
use crate::runtime::{Device, FaultSite, Storage, site_number};
use crate::{
    Band, BinaryOp, DType, Dims, Number, ReduceOp, Result, Shape, UnaryOp, lock, refuse_complex,
};

impl Node {
    /// Holds `data`: row-major values that fill `shape`.
    pub fn data(data: HostData, shape: Shape, dtype: DType) -> Node {
        let storage = Storage::on_host(data, shape.size() * dtype.size() as u64);
        Node::stored(storage, shape, dtype, None)
    }

    /// Holds a buffer of `backend`, with row-major values that fill `shape`.
    pub fn on_backend(
        backend: Arc<dyn Backend>,
        buffer: Buffer,
        shape: Shape,
        dtype: DType,
    ) -> Node {
        let storage = Storage::on_backend(backend, buffer, shape.size() * dtype.size() as u64);
        Node::stored(storage, shape, dtype, None)
    }

    pub(crate) fn stored(
        storage: Arc<Storage>,
        shape: Shape,
        dtype: DType,
        device: Option<Device>,
    ) -> Node {
        Node::source(shape, dtype, device, State::Stored(storage))
    }

    /// Holds `value`, cast to `dtype`, everywhere.
    pub fn scalar(value: Number, shape: Shape, dtype: DType) -> Node {
        Node::constant_on(None, value, shape, dtype)
    }

    fn constant_on(device: Option<Device>, value: Number, shape: Shape, dtype: DType) -> Node {
        if !dtype.is_complex() || shape.size() == 0 {
            return Node::source(shape, dtype, device, State::Scalar(value.cast(dtype)));
        }
        let part = |part| Node::constant_on(device.clone(), part, shape.clone(), dtype.real());
        let parts = value.parts().into_iter().map(part).collect();
        Node::pending(device, Op::Complex, parts, shape, dtype)
    }

    pub(crate) fn placeholder(shape: Shape, dtype: DType) -> Node {
        Node::source(shape, dtype, None, State::Placeholder(COMPILING))
    }

    /// Holds each element's row-major position, as `i32` if all fit and else as `i64`.
    pub fn positions(shape: Shape) -> Result<Node> {
        let dtype = if shape.size() <= 1 << 31 { DType::I32 } else { DType::I64 };
        Node::derived_on(None, Op::Position, smallvec![], shape, dtype)
    }

    pub(super) fn constant_like(&self, value: Number, shape: Shape, dtype: DType) -> Node {
        Node::constant_on(self.device().cloned(), value, shape, dtype)
    }

    fn elementwise<const N: usize>(
        op: Op,
        inputs: [&Node; N],
        dtype: DType,
        folded: Option<Number>,
    ) -> Result<Node> {
        let shape = inputs[0].shape().clone();
        debug_assert!(inputs.iter().all(|input| *input.shape() == shape));
        match folded {
            Some(value) => {
                let pinned = inputs.iter().find(|input| input.device().is_some());
                Ok(pinned.unwrap_or(&inputs[0]).constant_like(value, shape, dtype))
            }
            None => {
                // Pushing is several times as quick as collecting.
                let mut owned = super::Inputs::new();
                inputs.iter().for_each(|&input| owned.push(input.clone()));
                Node::derived(op, owned, shape, dtype, &[])
            }
        }
    }

    /// Applies `op`, which is defined for this type.
    pub fn unary(&self, op: UnaryOp) -> Result<Node> {
        let dtype = if op == UnaryOp::IsNan { DType::Bool } else { self.dtype() };
        let folded = self.as_scalar().and_then(|a| a.fold_unary(op));
        Node::elementwise(Op::Unary(op), [self], dtype, folded)
    }

    /// Applies `op` to two nodes of one shape and one type, for which it is defined.
    pub fn binary(&self, op: BinaryOp, other: &Node) -> Result<Node> {
        debug_assert_eq!(self.dtype(), other.dtype());
        let dtype = if op.is_comparison() { DType::Bool } else { self.dtype() };
        let folded = self.as_scalar().and_then(|a| a.fold_binary(op, other.as_scalar()?));
        Node::elementwise(Op::Binary(op), [self, other], dtype, folded)
    }

    /// Chooses by these booleans between two nodes of their shape and of one type.
    pub fn select(&self, on_true: &Node, on_false: &Node) -> Result<Node> {
        match self.as_scalar() {
            Some(Number::Bool(true)) => Ok(on_true.clone()),
            Some(_) => Ok(on_false.clone()),
            None if on_true.dtype().is_complex() => {
                Node::from_parts(|part| self.select(&on_true.part(part)?, &on_false.part(part)?))
            }
            None => Node::elementwise(Op::Select, [self, on_true, on_false], on_true.dtype(), None),
        }
    }

    /// Converts the values. Of the real types, a complex one converts only to `Bool`.
    pub fn cast(&self, dtype: DType) -> Result<Node> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        } else if dtype.is_complex() {
            return Node::from_parts(|part| self.part(part)?.cast(dtype.real()));
        } else if self.dtype().is_complex() && dtype == DType::Bool {
            return self.part(0)?.cast(dtype)?.binary(BinaryOp::Or, &self.part(1)?.cast(dtype)?);
        }
        Node::elementwise(Op::Cast, [self], dtype, self.as_scalar())
    }

    /// Reads the bits as `dtype`. Both types are numeric and of one size.
    pub fn bitcast(&self, dtype: DType) -> Result<Node> {
        if dtype == self.dtype() || (dtype.is_integer() && self.dtype().is_integer()) {
            return self.cast(dtype);
        }
        Node::elementwise(Op::Bitcast, [self], dtype, None)
    }

    /// Where `layout`, over `dims`, finds its elements: behind this node if it is
    /// a view that the layout composes with, and else in the node itself.
    pub(super) fn behind_view(&self, dims: &[usize], layout: Access) -> (Node, Access) {
        if let State::Pending(recipe) = &*lock(&self.0.state)
            && let Op::View(own) = &recipe.op
            && !dims.contains(&0)
            && let Some(composed) = layout.through(&lengths(dims), self.shape(), own)
        {
            return (recipe.inputs[0].clone(), composed);
        }
        (self.clone(), layout)
    }

    /// The elements at the row-major positions that `layout` gives, all in bounds.
    pub fn view(&self, shape: Shape, layout: Access) -> Result<Node> {
        if let Some(value) = self.as_scalar() {
            return Ok(self.constant_like(value, shape, self.dtype()));
        }
        let known = self.structure_through(&shape, &layout);
        Ok(self.merged_view(shape, layout)?.known_as(known))
    }

    fn merged_view(&self, shape: Shape, layout: Access) -> Result<Node> {
        let (source, layout) = self.behind_view(&shape, layout);
        if shape.size() == source.shape().size() && layout.is_contiguous(&lengths(&shape)) {
            if shape == *source.shape() && source.device() == self.device() {
                return Ok(source);
            }
            if let Some(storage) = source.storage() {
                return Ok(Node::stored(storage, shape, self.dtype(), self.device().cloned()));
            }
        }
        if let Some(parts) = source.pending_parts() {
            return Node::from_parts(|part| {
                parts[part].pinned_like(self)?.view(shape.clone(), layout.clone())
            });
        }
        Node::derived(
            Op::View(LAYOUTS.intern(layout)),
            smallvec![source],
            shape,
            self.dtype(),
            &[self],
        )
    }

    /// The same elements in a shape of the same size.
    pub fn reshape(&self, shape: Shape) -> Result<Node> {
        let layout = Access::contiguous(&shape);
        self.view(shape, layout)
    }

    /// Makes axis `order[i]` the result's axis `i`. `order` is a permutation.
    pub fn permute(&self, order: &[usize]) -> Result<Node> {
        let strides = crate::row_major(self.shape());
        let dims: Dims = order.iter().map(|&axis| self.shape()[axis]).collect();
        let layout =
            Access { offset: 0, strides: order.iter().map(|&axis| strides[axis]).collect() };
        self.view(Shape::new(&dims)?, layout)
    }

    /// Repeats the elements to fill `shape`, which this node's shape broadcasts to.
    pub fn broadcast(&self, shape: &Shape) -> Result<Node> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        self.view(shape.clone(), self.broadcast_layout(shape.len()))
    }

    fn broadcast_layout(&self, rank: usize) -> Access {
        let own = self.shape().iter().zip(crate::row_major(self.shape()));
        let own = own.map(|(&dim, stride)| if dim == 1 { 0 } else { stride });
        Access {
            offset: 0,
            strides: std::iter::repeat_n(0, rank - self.shape().len()).chain(own).collect(),
        }
    }

    /// The same values, with all work on them pinned to `device`.
    pub fn pin(&self, device: Device) -> Result<Node> {
        let (shape, dtype) = (self.shape().clone(), self.dtype());
        let pinned = match self.storage() {
            Some(storage) => Ok(Node::stored(storage, shape, dtype, Some(device))),
            None => match self.pending_parts() {
                Some(parts) => Node::from_parts(|part| parts[part].pin(device.clone())),
                None => self.copy_on(Some(device)),
            },
        };
        Ok(pinned?.known_like(self))
    }

    /// A new pending node with the same values.
    pub(crate) fn copy_on(&self, device: Option<Device>) -> Result<Node> {
        let identity = Op::View(LAYOUTS.intern(Access::contiguous(self.shape())));
        Node::derived_on(
            device,
            identity,
            smallvec![self.clone()],
            self.shape().clone(),
            self.dtype(),
        )
    }

    /// Picks along `axis`, which is not empty. `indices` are `i32` or `i64`, and
    /// have the result's shape, which differs from this node's only along `axis`.
    /// An index out of range is blamed on `site`.
    pub fn gather(&self, axis: usize, indices: &Node, site: impl Into<FaultSite>) -> Result<Node> {
        let (shape, whole) = (indices.shape(), Access::contiguous(self.shape()));
        let site =
            Node::scalar(Number::Int(site_number(site.into()).into()), shape.clone(), DType::U32);
        let take = |source: Node, mut layout: Access| {
            let (stride, dtype) = (std::mem::take(&mut layout.strides[axis]), source.dtype());
            let length = self.shape()[axis] as u64;
            let op = Op::Gather { layout: LAYOUTS.intern(layout), length, stride };
            let inputs = smallvec![source, indices.clone(), site.clone()];
            Node::derived(op, inputs, shape.clone(), dtype, &[self])
        };
        if self.expands_bytes()
            && let Some(taken) = self.expanded_after(&take, shape, (self.shape(), &whole))
        {
            return Ok(taken);
        }
        let (source, layout) = self.behind_view(self.shape(), whole);
        take(source, layout)
    }

    /// Joins `pieces`, of one type, along `axis` into `shape`.
    pub fn concat(pieces: &[Node], axis: usize, shape: Shape) -> Result<Node> {
        let inputs: super::Inputs =
            pieces.iter().filter(|piece| piece.shape().size() > 0).cloned().collect();
        match &inputs[..] {
            [only] => Ok(only.clone()),
            _ => Node::derived(Op::Concat { axis }, inputs, shape, pieces[0].dtype(), &[]),
        }
    }

    /// Folds the last axes away, leaving `shape`. They are not empty, and the
    /// type has at least 32 bits.
    pub fn reduce(&self, op: ReduceOp, shape: Shape) -> Result<Node> {
        if op == ReduceOp::Sum && self.dtype().is_complex() {
            return Node::from_parts(|part| self.part(part)?.reduce(op, shape.clone()));
        }
        refuse_complex(self.dtype())?;
        let dtype = if op.is_position() { DType::I32 } else { self.dtype() };
        match shape.size() == self.shape().size() {
            true if op.is_position() => Ok(self.constant_like(Number::Int(0), shape, dtype)),
            true => self.reshape(shape),
            false => Node::derived(Op::Reduce(op), smallvec![self.clone()], shape, dtype, &[]),
        }
    }

    /// Multiplies stacks of matrices of one numeric type, whose batch axes
    /// broadcast to those of `shape`.
    pub fn matmul(&self, other: &Node, shape: Shape) -> Result<Node> {
        self.matmul_within(other, shape, Band::FULL)
    }

    /// [`Node::matmul`], with arbitrary values outside `wanted`.
    pub fn matmul_within(&self, other: &Node, shape: Shape, wanted: Band) -> Result<Node> {
        let (rank, k) = (shape.len(), self.shape()[self.shape().len() - 1]);
        if k == 0 {
            return Ok(self.constant_like(Number::Int(0), shape, self.dtype()));
        }
        let operand = |node: &Node, inner_axis: usize| {
            let mut dims = Dims::from_slice(&shape);
            dims[inner_axis] = k;
            node.as_factor(&dims, node.broadcast_layout(rank))
        };
        let (left, right) = (operand(self, rank - 1), operand(other, rank - 2));
        let (lhs, rhs) = (LAYOUTS.intern(left.layout), LAYOUTS.intern(right.layout));
        let conjugate = [left.is_negated, right.is_negated];
        let bands = ProductBands { lhs: self.band(), rhs: other.band(), wanted };
        let known = if wanted.is_full() { bands.lhs.product(bands.rhs) } else { Band::FULL };
        let bands = (bands != ProductBands::DENSE).then(|| Arc::new(bands));
        let op = Op::Matmul { lhs, rhs, k: k as u64, conjugate, convolution: None, bands };
        let product = Node::derived(
            op,
            smallvec![left.source, right.source],
            shape,
            self.dtype(),
            &[self, other],
        );
        Ok(product?.known_within(known))
    }

    /// Convolves `input` with these weights, into any `shape` of the result's size. Both have
    /// the six axes that `geometry` gives them, and one type of at least 32 bits.
    pub fn convolve(&self, input: &Node, geometry: Convolution, shape: Shape) -> Result<Node> {
        if self.shape().size() == 0 || input.shape().size() == 0 {
            return Ok(input.constant_like(Number::Int(0), shape, self.dtype()));
        }
        let [(weights, lhs), (images, rhs)] = [self, input].map(|node| {
            let (source, layout) = node.behind_view(node.shape(), Access::contiguous(node.shape()));
            (source, LAYOUTS.intern(layout))
        });
        let k = geometry.weight_lengths()[2..].iter().product();
        let op = Op::Matmul {
            lhs,
            rhs,
            k,
            conjugate: [false; 2],
            convolution: Some(Arc::new(geometry)),
            bands: None,
        };
        Node::derived(op, smallvec![weights, images], shape, self.dtype(), &[input, self])
    }

    /// The result of `routine`, in any `shape` of its size. The operands are as the
    /// routine needs them, and none is empty unless the result is.
    pub fn routine(
        routine: Routine,
        operands: &[&Node],
        shape: Shape,
        dtype: DType,
    ) -> Result<Node> {
        let inputs = operands.iter().map(|operand| operand.behind_reshape()).collect();
        Node::derived(Op::Routine(Arc::new(routine)), inputs, shape, dtype, operands)
    }

    /// The node that this one only reshapes, which saves storing a copy.
    fn behind_reshape(&self) -> Node {
        let (source, layout) = self.behind_view(self.shape(), Access::contiguous(self.shape()));
        let is_whole = source.shape().size() == self.shape().size();
        if is_whole && layout.is_contiguous(&lengths(self.shape())) { source } else { self.clone() }
    }
}
