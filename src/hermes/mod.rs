//! All knowledge of Hermes Agent's formats, one file a format.
