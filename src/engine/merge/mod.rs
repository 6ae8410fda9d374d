//! Settles a conflict: what a `git pull` left, the home against its source, or a patch against an
//! upgrade.

mod declarations;
mod home;
mod overlap;
mod patches;
mod pins;
mod pulled;
mod run;

pub use run::{Options, run};
