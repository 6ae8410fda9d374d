//! The files and directories of a home in which Hermes and its tools keep credentials.

use std::path::Path;

const STORES: &str = ".anthropic_oauth.json .aws .azure .config/gcloud .config/gh \
    .copilot_jwt.json .docker .envrc .gnupg .kube .op.env .ssh auth auth.json \
    auth.lock backups bot-desktop browser-profile browser-profiles browser_auth \
    browser_profiles cache/bws_cache.enc.json cache/bws_cache.json chrome-debug \
    credentials feishu_comment_pairing.json google_chat_user_client_secret.json \
    google_chat_user_oauth_pending google_chat_user_oauth_pending.json \
    google_chat_user_token.json google_chat_user_tokens \
    google_client_secret.json google_oauth_pending.json google_token.json \
    honcho.json matrix/store mcp-tokens mem0.json npmrc pairing \
    platforms/matrix/store platforms/pairing platforms/whatsapp/session proxy \
    runtime/photon-sidecar.json slack_tokens.json state-snapshots \
    teams_pipeline_store.json vault webhook_subscriptions.json weixin/accounts \
    whatsapp/session workspace/meetings/node_token.json";

/// Whether the home-relative path is such a store, or is inside one.
pub fn is_in_store(path: &str) -> bool {
    let path = path.to_lowercase();
    // `home/` is the `HOME` of the agent's commands, and has their `.ssh` and the like.
    let path = Path::new(path.strip_prefix("home/").unwrap_or(&path));
    STORES.split_whitespace().any(|store| path.starts_with(store))
}

/// Whether it is a directory above a store, other than one that is for all sorts of files.
pub fn is_above_store(path: &str) -> bool {
    let is_general = [".config", "runtime", "workspace"].iter().any(|dir| path.starts_with(dir));
    !is_general && STORES.split_whitespace().any(|store| Path::new(store).starts_with(path))
}
