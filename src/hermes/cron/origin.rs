//! The chat in which a job was made, and how another machine reaches it.

use serde_json::{Map, Value};

/// What of a record's `origin` says where a message goes. The rest are names for display.
const ADDRESS_FIELDS: [&str; 5] = ["platform", "chat_id", "thread_id", "scope_id", "user_id"];

/// The chat's address, each part as text. Hermes ignores one that lacks a platform or a chat.
pub fn chat(record: &Value) -> Option<Map<String, Value>> {
    let mut chat = Map::new();
    for field in ADDRESS_FIELDS {
        let text = match &record["origin"][field] {
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::Number(number) => number.to_string(),
            _ => continue,
        };
        chat.insert(field.to_owned(), text.into());
    }
    if chat.contains_key("platform") && chat.contains_key("chat_id") { Some(chat) } else { None }
}

/// Whether the job's output or failures may go to its chat. A platform's bare name means that chat
/// too, if it is on that platform.
pub fn is_used(record: &Value) -> bool {
    let Some(platform) = record["origin"]["platform"].as_str() else { return false };
    let listed = record["deliver"].as_array().into_iter().flatten();
    let targets =
        listed.chain([&record["deliver"], &record["failure_deliver"]]).filter_map(Value::as_str);
    let mut targets = targets.flat_map(|list| list.split(',')).map(str::trim);
    // Later versions send to the job's own thread when a target names its Slack channel.
    let slack_channel = record["origin"]["chat_id"].as_str().map(|chat| format!("slack:{chat}"));
    let is_in_thread = record["origin"]["thread_id"].is_string();
    targets.any(|target| {
        ["origin", "all", platform].contains(&target)
            || (is_in_thread && Some(target) == slack_channel.as_deref())
    })
}

/// The chat of a job that delivers only to `origin`, as one target: `telegram:-100123:7`. Other
/// platforms and threads have no spelling that every version reads alike.
pub fn as_target(record: &Value) -> Option<String> {
    let chat = chat(record).filter(|_| record["deliver"] == "origin")?;
    let part = |key: &str| chat.get(key).and_then(Value::as_str);
    let (platform, chat_id) = (part("platform")?, part("chat_id")?);
    match (platform, part("thread_id")) {
        ("telegram" | "discord" | "slack", None) => Some(format!("{platform}:{chat_id}")),
        ("telegram" | "discord", Some(thread)) => Some(format!("{platform}:{chat_id}:{thread}")),
        _ => None,
    }
}

/// Whether the job needs more of its chat than [`as_target`] says.
pub fn is_needed_whole(record: &Value) -> bool {
    record["attach_to_session"] == true
        || record["failure_deliver"].is_string()
        || record["origin"]["scope_id"].is_string()
}
