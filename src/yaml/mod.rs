//! YAML as Hermes types it, and checked edits that keep comments.
