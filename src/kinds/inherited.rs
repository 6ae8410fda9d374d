//! What a profile gets through `inherit = true`, and should not share with the default profile.

use crate::base::text::some_of;
use crate::base::warning::Warning;
use crate::syntax::Node;

/// The variables that log a gateway in as a bot.
const BOT_TOKENS: [&str; 7] = [
    "DISCORD_BOT_TOKEN",
    "MATRIX_ACCESS_TOKEN",
    "MATTERMOST_TOKEN",
    "SLACK_APP_TOKEN",
    "SLACK_BOT_TOKEN",
    "TELEGRAM_BOT_TOKEN",
    "WEIXIN_TOKEN",
];

/// `profile` is the profile's table, with what it inherits from `top` already beneath its own.
pub fn warnings(name: &str, profile: &Node, top: &Node) -> Vec<Warning> {
    let is_inherited = |keys: &[&str]| match (at(profile, keys), at(top, keys)) {
        (Some(own), Some(original)) => {
            own.place.file.path == original.place.file.path
                && own.place.span == original.place.span
                && !own.text().is_ok_and(|text| text.is_empty())
        }
        _ => false,
    };
    let names_in = |keys: &[&str]| -> Vec<String> {
        let entries = at(top, keys).into_iter().flat_map(Node::entries);
        entries.map(|(name, _)| name.to_string()).collect()
    };
    let mut warnings = Vec::new();

    let mut tokens: Vec<String> = BOT_TOKENS.map(String::from).into();
    tokens.retain(|variable| is_inherited(&["env", variable]));
    for platform in names_in(&["config", "platforms"]) {
        if is_inherited(&["config", "platforms", &platform, "token"]) {
            tokens.push(format!("platforms.{platform}.token"));
        }
    }
    if !tokens.is_empty() {
        let text = format!(
            "profile.{name}: inherits {}, so two gateways would serve one bot; \
             give the profile a token of its own, or \"\"",
            some_of(tokens)
        );
        warnings.push(Warning::new("inherited-token", text));
    }

    let is_paused = |scope: &Node, job: &str| {
        at(scope, &["cron", job, "enabled"]).is_some_and(|flag| flag.flag().is_ok_and(|on| !on))
    };
    let mut jobs = names_in(&["cron"]);
    jobs.retain(|job| {
        is_inherited(&["cron", job, "schedule"]) && !is_paused(top, job) && !is_paused(profile, job)
    });
    if let Some(first) = jobs.first().cloned() {
        let text = format!(
            "profile.{name}: inherits jobs that then run twice: {}; in the profile, \
             write `cron.{first} = false`, or give the job its own `schedule`",
            some_of(jobs)
        );
        warnings.push(Warning::new("inherited-job", text));
    }
    warnings
}

fn at<'a>(scope: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(scope, |node, key| node.get(key))
}
