//! Carries out a plan. Whenever it stops, each tree is whole, and nothing foreign is gone.
//!
//! All that can fail cheaply comes first: staging, a dry run of each edit, and checking that its
//! place is writable. Only then is the intent declared and the home touched.

mod carry;
mod documents;
mod execute;
mod keep_secrets;
mod ledger;
mod mend;
mod outcome;
mod recover;
mod rescue;
mod run;
mod stage;
mod staging;
mod swap;

pub use documents::dry_run;
pub use execute::{execute, written_records};
pub use keep_secrets::warnings as kept_secret_warnings;
pub use ledger::refresh;
pub use mend::StoreCheck;
pub use outcome::Outcome;
pub use recover::recover;
pub use rescue::{Rescue, Rescued, rescues_since};
pub use run::Run;
