//! Threat rules and lints.
