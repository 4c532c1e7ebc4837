//! Sizes up a model's structure before it is decoded. Two bytes of a file can stand for a node,
//! which takes a hundred times that in memory.

use prost::bytes::Buf;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use super::proto::{AttributeProto, NodeProto, TensorProto};

/// What the decoded messages may take, without their strings' and tensors' contents.
pub const MAX_STRUCTURE_BYTES: usize = 256 << 20;
/// The decoder goes no deeper.
const MAX_DEPTH: usize = 100;

/// The messages of `proto.rs` that hold others.
#[derive(Clone, Copy)]
enum Message {
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    Sparse,
    Tensor,
    Value,
    Type,
    TensorType,
    Shape,
}

impl Message {
    fn field(self, tag: u32) -> Option<Message> {
        use Message::*;
        Some(match (self, tag) {
            (Model, 7) | (Attribute, 6) => Graph,
            (Model, 25) => Function,
            (Function, 7) | (Graph, 1) => Node,
            (Function, 11) | (Node, 5) => Attribute,
            (Graph | Attribute, 5) | (Sparse, 1 | 2) => Tensor,
            (Graph, 15) | (Attribute, 22) => Sparse,
            (Graph, 11 | 12) => Value,
            (Value, 2) => Type,
            (Type, 1) => TensorType,
            (TensorType, 2) => Shape,
            _ => return None,
        })
    }
}

/// About the memory that a field takes. Most of those that hold no other message are strings.
fn decoded_bytes(field: Option<Message>) -> usize {
    match field {
        Some(Message::Attribute) => size_of::<AttributeProto>(),
        Some(Message::Tensor | Message::Sparse) => size_of::<TensorProto>(),
        Some(_) => size_of::<NodeProto>(),
        None => size_of::<String>(),
    }
}

/// It stops at any damage, where the decoder will too, and name it.
pub fn is_too_large(model: &mut impl Buf) -> bool {
    // Each message that is open, and the bytes that follow it.
    let (mut open, mut total) = (vec![(Message::Model, 0)], 0);
    while let Some(&(message, after)) = open.last()
        && total <= MAX_STRUCTURE_BYTES
        && open.len() <= MAX_DEPTH + 1
    {
        if model.remaining() <= after {
            open.pop();
            continue;
        }
        let Ok((tag, wire_type)) = decode_key(model) else { break };
        if wire_type != WireType::LengthDelimited {
            let Ok(()) = skip_field(wire_type, tag, model, DecodeContext::default()) else { break };
            continue;
        }
        let length = decode_varint(model).ok().and_then(|length| usize::try_from(length).ok());
        let Some(length) = length.filter(|&length| length <= model.remaining()) else { break };
        total += decoded_bytes(message.field(tag));
        match message.field(tag) {
            Some(inner) => open.push((inner, model.remaining() - length)),
            None => model.advance(length),
        }
    }
    total > MAX_STRUCTURE_BYTES
}
