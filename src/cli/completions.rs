//! `hermesctl completions`

use std::collections::BTreeSet;

use clap::{ArgMatches, Command, FromArgMatches};
use clap_complete::Shell;

use super::options::CommonOptions;
use super::output::Exit;
use super::terminal;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::text::{is_unprintable, shell_word};
use crate::engine::{addresses, review};

/// Stands for the word under the cursor, to see which argument the parser takes it for.
const CURSOR: &str = "hermesctl-cursor";

/// Print completions for a shell; in bash, zsh and fish they complete addresses too
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hermesctl completions fish > ~/.config/fish/completions/hermesctl.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
    /// For the scripts: print the addresses that can end this line, or fail if none belongs there
    #[arg(long, hide = true, allow_hyphen_values = true)]
    line: Option<String>,
}

impl Args {
    pub fn run(self, mut program: Command) -> Result<Exit> {
        if let Some(line) = &self.line {
            return complete(line, self.shell, program);
        }
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "hermesctl", &mut script);
        let script = String::from_utf8_lossy(&script).into_owned();
        terminal::print(match self.shell {
            Shell::Bash => script + include_str!("completions/addresses.bash"),
            Shell::Fish => script + include_str!("completions/addresses.fish"),
            // Zsh calls the function that is named as the file is, so ours takes that name.
            Shell::Zsh => {
                let both = format!(
                    "\n{}\n_hermesctl_options() {{",
                    include_str!("completions/addresses.zsh")
                );
                script.replacen("\n_hermesctl() {", &both, 1)
            }
            _ => script,
        })?;
        Ok(Exit::Done)
    }
}

fn complete(line: &str, shell: Shell, program: Command) -> Result<Exit> {
    let Some(mut words) = shlex::split(&format!("{line}{CURSOR}")) else { return Ok(Exit::Failed) };
    let last = words.pop().unwrap_or_default();
    let typed = last.strip_suffix(CURSOR).unwrap_or_default();
    let matches = program.try_get_matches_from(words.into_iter().chain([CURSOR.to_owned()]));
    let (Ok(matches), false) = (matches, typed.starts_with('-')) else { return Ok(Exit::Failed) };
    let Some(candidates) = candidates(&matches)? else { return Ok(Exit::Failed) };

    let mut text = String::new();
    for candidate in candidates.iter().filter(|it| !it.contains(|c| is_unprintable(c) || c == '\n'))
    {
        let bare_name =
            candidate.split_once('.').map(|(_, name)| name).filter(|_| !typed.is_empty());
        let Some(word) =
            [Some(&**candidate), bare_name].into_iter().flatten().find(|it| it.starts_with(typed))
        else {
            continue;
        };
        text += &match shell {
            // Bash replaces only what follows the last colon, and quotes nothing by itself.
            Shell::Bash => shell_word(&word[typed.rfind(':').map_or(0, |colon| colon + 1)..]),
            _ => word.to_owned(),
        };
        text.push('\n');
    }
    terminal::print(&text)?;
    // `inspect` takes a directory too, which the shell knows best.
    Ok(if text.is_empty() { Exit::Failed } else { Exit::Done })
}

/// `None` where the cursor is not at an address.
fn candidates(matches: &ArgMatches) -> Result<Option<BTreeSet<String>>> {
    let Some((command, arguments)) = matches.subcommand() else { return Ok(None) };
    let is_at = |id: &str| {
        let values = arguments.try_get_raw(id).ok().flatten();
        values.is_some_and(|mut values| values.any(|value| value == CURSOR))
    };
    let workspace = || {
        let options = CommonOptions::from_arg_matches(matches).map_err(Error::new)?;
        options.into_workspace(Environment::of_process())
    };
    let addresses = if is_at("selectors") {
        review::select(&workspace()?, &[])?.items.into_iter().map(|item| item.address).collect()
    } else if is_at("targets") || is_at("retries") || (command == "inspect" && is_at("source")) {
        addresses::known(&workspace()?)?
    } else if is_at("names") || is_at("upgrade") {
        return addresses::packages(&workspace()?).map(Some);
    } else {
        return Ok(None);
    };
    Ok(Some(addresses.iter().map(ToString::to_string).collect()))
}
