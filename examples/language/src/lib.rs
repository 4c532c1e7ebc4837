//! What the two examples share.
