//! Gathers the three sides that the planner compares: what is desired, was applied, and is there.
//! Nothing here writes to a home.

mod advice;
mod denied;
mod goal;
mod merges;
mod observe;
mod other_manifest;
mod record;
mod sides;
mod unread;

pub use goal::{Cause, ChosenMerge, Goal, Machine};
pub use observe::OnUnreadable;
pub use record::Record;
pub use sides::{Survey, SurveyOptions};
