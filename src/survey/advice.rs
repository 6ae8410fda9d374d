//! Asks each kind what will be installed and yet not work.

use crate::base::warning::Warning;
use crate::kinds;
use crate::resolve::content::Content;
use crate::resource::{Advisor, Context, Observed, Ownership, Subject};
use crate::tree::Digest;

pub fn warnings(context: Context, observed: &Observed, content: &Content) -> Vec<Warning> {
    let cached_tree = &|digest: &Digest| content.cached(digest).ok().flatten();
    let mut advisor = Advisor { context, observed, cached_tree, warnings: Vec::new() };
    for (address, observation) in observed {
        let subject = Subject::new(address, &context.desired.resources, &context.last.resources);
        let Some(desired) = subject.desired else { continue };
        // A task that has started needs nothing of us any more.
        if observation.ownership != Ownership::Settled {
            for need in desired.needs(address) {
                for handler in kinds::handlers_for(need.kind()) {
                    handler.check_need(address, &need, &mut advisor);
                }
            }
        }
        if let Some(handler) = kinds::handler_of(desired) {
            handler.advise(subject, &mut advisor);
        }
        for handler in kinds::ALL {
            handler.advise_on_others(subject, &mut advisor);
        }
    }
    advisor.warnings
}
