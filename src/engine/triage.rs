//! `review -i`: asks about each item, and does as the answer says before it goes on.

use super::review::select;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::engine::selector::Selector;
use crate::engine::ui::{Answer, Ui};
use crate::engine::workspace::Workspace;
use crate::engine::{adopt, discard, ignore};
use crate::model::{Address, Overlay};
use crate::report::render::Render;
use crate::report::review::Status;

/// Returns whether all that was asked for was done.
pub fn run(workspace: &Workspace, selectors: &[Selector], ui: &dyn Ui) -> Result<bool> {
    let findings = select(workspace, selectors)?;
    findings.warnings.iter().for_each(|warning| ui.warn(warning));
    // Only Hermes can approve or reject a waiting write.
    let (pending, items): (Vec<_>, Vec<_>) =
        findings.items.iter().partition(|item| item.status == Status::Pending);
    for item in pending {
        ui.note(&format!(
            "{} has a write waiting; {}",
            item.address,
            item.hint.as_deref().unwrap_or_default()
        ));
    }
    if items.is_empty() {
        ui.note("Nothing to review.");
    }
    let mut all_done = true;
    for item in items {
        let answer = ui.ask_about(item)?;
        if answer == Answer::Quit {
            break;
        }
        if let Err(error) = carry_out(answer, &item.address, workspace, ui) {
            ui.warn(&Warning::new("not-done", error.with_remedy()));
            all_done = false;
        }
    }
    Ok(all_done)
}

fn carry_out(answer: Answer, address: &Address, workspace: &Workspace, ui: &dyn Ui) -> Result<()> {
    let (addresses, paths) = (std::slice::from_ref(address), workspace.paths());
    let result = match answer {
        Answer::Keep => adopt::exactly(workspace, addresses, None, ui)?.text(&paths),
        Answer::KeepForHost => {
            let host = Overlay::Host(glob::Pattern::escape(&workspace.identity.host));
            adopt::exactly(workspace, addresses, Some(&host), ui)?.text(&paths)
        }
        Answer::Discard => discard::exactly(workspace, addresses, ui)?.text(&paths),
        Answer::Ignore => ignore::exactly(workspace, addresses, ui)?.text(&paths),
        Answer::Skip | Answer::Quit => return Ok(()),
    };
    ui.note(result.trim());
    Ok(())
}
