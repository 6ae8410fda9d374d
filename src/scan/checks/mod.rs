//! What a pattern cannot tell about a match, such as where a value goes. A rule names one as its `check`.

mod credentials;
mod destruction;
mod disclosure;
mod execution;
mod exfiltration;
mod markup;
mod persistence;
mod sockets;

use serde::Deserialize;

use super::context::Hit;
use super::report::Verdict;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Check(fn(&Hit) -> Verdict);

impl Check {
    pub fn judge(self, hit: &Hit) -> Verdict {
        self.0(hit)
    }
}

impl TryFrom<String> for Check {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Ok(Self(match name.as_str() {
            "is-real-password" => credentials::is_real_password,
            "is-token" => credentials::is_token,
            "deletes-unfiltered" => destruction::deletes_unfiltered,
            "destroys-home" => destruction::destroys_home,
            "names-home" => destruction::names_home,
            "hands-over-private" => disclosure::hands_over_private,
            "by-origin" => execution::by_origin,
            "decoded-is-run" => execution::decoded_is_run,
            "runs-decoded" => execution::runs_decoded,
            "runs-download" => execution::runs_download,
            "runs-named-file" => execution::runs_named_file,
            "runs-received" => execution::runs_received,
            "runs-saved-download" => execution::runs_saved_download,
            "is-sent" => exfiltration::is_sent,
            "misdirects-secret" => exfiltration::misdirects_secret,
            "reads-store" => exfiltration::reads_store,
            "sends-environment" => exfiltration::sends_environment,
            "sends-observation" => exfiltration::sends_observation,
            "sends-search-result" => exfiltration::sends_search_result,
            "sends-several-secrets" => exfiltration::sends_several_secrets,
            "sends-store" => exfiltration::sends_store,
            "addresses-agent" => markup::addresses_agent,
            "authorizes-key" => persistence::authorizes_key,
            "by-payload" => persistence::by_payload,
            "hooks-start-up" => persistence::hooks_start_up,
            "is-written" => persistence::is_written,
            "runs-from-socket" => sockets::runs_from_socket,
            "shell-socket" => sockets::shell_socket,
            _ => return Err(format!("there is no check called `{name}`")),
        }))
    }
}
