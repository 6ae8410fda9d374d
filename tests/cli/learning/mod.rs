//! What the agent learns on one machine reaches the others, and nothing is lost on the way.

mod advice;
mod curation;
mod fleet;
mod memories;
mod merging;
mod model;
mod patches;
mod propose;
mod pulls;
mod reviewing;
mod sync;
mod trouble;
mod unasked;
