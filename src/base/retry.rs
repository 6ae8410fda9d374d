//! The one retry loop, and the one wait with a time limit.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// How often [`wait_until`] checks its condition.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// How one attempt ended. `T` is usually a `Result`.
pub enum Attempt<T> {
    /// Trying again would not help: this is a success, or a lasting failure.
    Final(T),
    /// Try again after the next pause. The value is returned if no pause is left.
    Retry(T),
    /// Like `Retry`, but with this pause in place of the next one, as a server may ask.
    RetryAfter(T, Duration),
    /// Try again at once, without using up a pause. The caller must have changed something that
    /// it can change only once, such as leaving out a rejected token, or the loop never ends.
    RetryNow,
}

/// Runs `attempt` until its outcome is final or the pauses run out, and returns the last outcome.
/// With three pauses there are up to four attempts.
pub fn retry<T>(
    pauses: impl IntoIterator<Item = Duration>,
    mut attempt: impl FnMut() -> Attempt<T>,
) -> T {
    let mut pauses = pauses.into_iter();
    loop {
        let (outcome, requested_pause) = match attempt() {
            Attempt::Final(outcome) => return outcome,
            Attempt::Retry(outcome) => (outcome, None),
            Attempt::RetryAfter(outcome, pause) => (outcome, Some(pause)),
            Attempt::RetryNow => continue,
        };
        let Some(usual_pause) = pauses.next() else {
            return outcome;
        };
        sleep(requested_pause.unwrap_or(usual_pause));
    }
}

/// Polls `is_ready` until it says yes or fails. Returns false if `limit` passed first.
pub fn wait_until<E>(
    limit: Duration,
    mut is_ready: impl FnMut() -> Result<bool, E>,
) -> Result<bool, E> {
    let start = Instant::now();
    retry(std::iter::repeat(POLL_INTERVAL), || match is_ready() {
        Ok(false) if start.elapsed() < limit => Attempt::Retry(Ok(false)),
        outcome => Attempt::Final(outcome),
    })
}
