//! Where skills and plugins come from.
