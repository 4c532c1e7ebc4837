//! Warpweft.
