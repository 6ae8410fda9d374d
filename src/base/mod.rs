//! What every other module uses: errors, limits on input, and helpers for text.

pub mod environment;
pub mod error;
pub mod limits;
pub mod retry;
pub mod system;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod warning;

/// For serde's `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
