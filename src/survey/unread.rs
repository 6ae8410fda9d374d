//! Secrets that the run has not read. Each is taken to be what it was when it was last applied.

use serde_json::Value;

use crate::base::warning::Warning;
use crate::model::State;
use crate::resource::{Desired, Ledger, Observed};

/// `state` with the secret that `other` has, which is its `field` or else all of it.
fn with_secret_of(state: &State, other: &State, field: Option<&str>) -> Option<State> {
    let (mut value, other) = (state.value()?.clone(), other.value()?);
    match (field, &mut value) {
        (Some(field), Value::Object(fields)) => {
            drop(fields.insert(field.into(), other.get(field)?.clone()))
        }
        _ => value = other.clone(),
    }
    Some(State::Value(value))
}

pub fn assume_as_applied(desired: &mut Desired, last: &Ledger) {
    for (address, field) in &desired.unread {
        if let (Some(resource), Some(last)) =
            (desired.resources.get_mut(address), last.resources.get(address))
            && let Some(state) = with_secret_of(&resource.state(), &last.state(), *field)
            && let Some(as_applied) = resource.with_state(&state)
        {
            *resource = as_applied;
        }
    }
}

/// One that was never applied has nothing to be compared with, so whatever the home has may be right.
pub fn accept_the_rest(desired: &Desired, last: &Ledger, observed: &mut Observed) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (address, field) in
        desired.unread.iter().filter(|(address, _)| !last.resources.contains_key(address))
    {
        if let (Some(resource), Some(observation)) =
            (desired.resources.get(address), observed.get_mut(address))
            && let Some(state) = observation
                .state
                .as_ref()
                .and_then(|state| with_secret_of(state, &resource.state(), *field))
        {
            observation.state = Some(state);
            let text = format!(
                "{address}: its secret was neither read nor ever applied, so it is not compared"
            );
            warnings.push(Warning::new("secret-not-compared", text));
        }
    }
    warnings
}
