//! What a manifest can say about a task, and what Hermes would refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::hermes::reasoning;

/// The keys of [`Task::optional`], and their columns. Hermes 0.19 reads only the first.
pub(super) const OPTIONAL_FIELDS: [(&str, &str); 4] = [
    ("model", "model_override"),
    ("provider", "provider_override"),
    ("reasoning_effort", "reasoning_effort"),
    ("completion_contract", "completion_contract"),
];
/// The `completion_contract` that asks for no pull request, which is the default.
pub const NO_CONTRACT: &str = "local-only";

/// Hermes refuses these as a task's skills. Its per-platform toolsets are in [`PLATFORMS`].
const TOOLSETS: &str = "browser clarify code_execution coding computer_use context_engine cronjob \
    debugging delegation discord discord_admin feishu_doc feishu_drive file homeassistant \
    image_gen kanban memory project safe search session_search skills spotify terminal todo tts \
    video video_gen vision web x_search yuanbao";
/// Each names a toolset `hermes-…`.
const PLATFORMS: &str = "acp api-server bluebubbles cli cron dingtalk discord email feishu \
    gateway homeassistant matrix mattermost qqbot signal slack sms telegram webhook wecom \
    wecom-callback weixin whatsapp yuanbao";

/// The values of a graph's `params`.
pub type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub assignee: Option<String>,
    /// Idempotency keys.
    #[serde(skip_serializing_if = "is_default")]
    pub parents: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub priority: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub tenant: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub workspace: Workspace,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub skills: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_retries: Option<i64>,
    /// Seconds.
    #[serde(skip_serializing_if = "is_default")]
    pub max_runtime: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub goal: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub goal_max_turns: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub triage: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub hold: bool,
    /// Some of the keys in [`OPTIONAL_FIELDS`]. One that is not declared is left to Hermes.
    #[serde(flatten)]
    pub optional: BTreeMap<String, String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Task {
    /// Refuses what Hermes would reject at creation, or fail on at dispatch.
    pub fn check(&self) -> Result<()> {
        if self.title.trim().is_empty() {
            return Err(Error::new("the title is blank").help("give the task a `title`"));
        }
        if self.triage && self.hold {
            return Err(Error::new("a task cannot start both in triage and on hold")
                .help("remove `triage` or `hold`"));
        }
        let limits = [
            ("max_retries", self.max_retries),
            ("max_runtime", self.max_runtime),
            ("goal_max_turns", self.goal_max_turns),
        ];
        if let Some((name, _)) = limits.iter().find(|(_, limit)| limit.is_some_and(|n| n < 1)) {
            return Err(Error::new(format!("`{name}` must be at least 1"))
                .help("raise it, or remove it to get Hermes's default"));
        }
        self.workspace.check()?;
        self.check_branch()?;
        self.check_optional()?;
        self.skills.iter().try_for_each(|skill| check_skill(skill))
    }

    fn check_optional(&self) -> Result<()> {
        let field = |name: &str| self.optional.get(name).map(String::as_str);
        if field("provider").is_some() && field("model").is_none() {
            return Err(Error::new("a task with a `provider` needs a `model`")
                .help("add `model`, or remove `provider`"));
        }
        if let Some(contract) = field("completion_contract").filter(|text| !is_contract(text)) {
            return Err(Error::new(format!("`{contract}` is not a `completion_contract`"))
                .help("use `local-only`, `OWNER/REPO` or the URL of a pull request on GitHub"));
        }
        field("reasoning_effort").map_or(Ok(()), reasoning::check_effort)
    }

    fn check_branch(&self) -> Result<()> {
        let Some(branch) = &self.branch else { return Ok(()) };
        if self.workspace.kind != WorkspaceKind::Worktree {
            return Err(Error::new("only a worktree has a `branch`")
                .help("set `workspace = \"worktree:PATH\"`, or remove `branch`"));
        }
        let is_valid = !branch.starts_with('-')
            && !branch.contains(char::is_whitespace)
            && git2::Branch::name_is_valid(branch).unwrap_or(false);
        if !is_valid {
            return Err(Error::new(format!("`{branch}` is not a branch name"))
                .help("use a name that git accepts, such as `feature/login`"));
        }
        Ok(())
    }
}

fn is_contract(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    match text.split('/').collect::<Vec<_>>()[..] {
        [NO_CONTRACT] => true,
        [owner, repo] => is_name(owner) && is_name(repo),
        ["https:", "", "github.com", owner, repo, "pull", number] => {
            let is_number = !number.starts_with(['0', '+']) && number.parse::<u64>().is_ok();
            is_name(owner) && is_name(repo) && is_number
        }
        _ => false,
    }
}

fn check_skill(skill: &str) -> Result<()> {
    if skill.contains(',') {
        return Err(Error::new(format!("the skill name `{skill}` holds a comma"))
            .help("list each skill on its own"));
    }
    let name = skill.to_lowercase();
    let (names, name) = match name.strip_prefix("hermes-") {
        Some(platform) => (PLATFORMS, platform),
        None => (TOOLSETS, name.as_str()),
    };
    if names.split(' ').any(|toolset| toolset == name) {
        return Err(Error::new(format!("`{skill}` is one of Hermes's toolsets, not a skill"))
            .help("enable toolsets in the `config` of the assignee's profile"));
    }
    Ok(())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub kind: WorkspaceKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkspaceKind {
    #[default]
    Scratch,
    Dir,
    Worktree,
}

impl WorkspaceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Scratch => "scratch",
            Self::Dir => "dir",
            Self::Worktree => "worktree",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Scratch, Self::Dir, Self::Worktree].into_iter().find(|kind| kind.as_str() == name)
    }
}

impl Workspace {
    /// Takes the spellings of `hermes kanban create --workspace`. The path stays as typed.
    pub fn parse(text: &str) -> Result<Self> {
        let (kind, path) = match text.split_once(':') {
            Some((kind, path)) => (kind, Some(path.trim())),
            None => (text, None),
        };
        match (WorkspaceKind::named(&kind.trim().to_lowercase()), path) {
            (None, _) | (_, Some("")) | (Some(WorkspaceKind::Scratch), Some(_)) => {
                Err(Error::new(format!("`{text}` is not a workspace"))
                    .help("use `scratch`, `dir`, `dir:PATH`, `worktree` or `worktree:PATH`"))
            }
            (Some(kind), path) => Ok(Self { kind, path: path.map(str::to_owned) }),
        }
    }

    /// Whether the board's `default_workdir` is wanted.
    pub fn needs_path(&self) -> bool {
        self.kind != WorkspaceKind::Scratch && self.path.is_none()
    }

    fn check(&self) -> Result<()> {
        if self.needs_path() {
            return Err(Error::new(format!("the workspace `{self}` has no path"))
                .help(format!("write `{self}:PATH`, or give the board a `default_workdir`")));
        }
        match &self.path {
            Some(path) if !path.starts_with(['/', '~']) => {
                Err(Error::new(format!("the workspace path `{path}` is relative"))
                    .help("use an absolute path"))
            }
            _ => Ok(()),
        }
    }
}

impl Display for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.as_str())?;
        if let Some(path) = &self.path {
            write!(f, ":{path}")?;
        }
        Ok(())
    }
}

/// Seconds, from the spellings of `hermes kanban create --max-runtime`.
pub fn parse_duration(text: &str) -> Result<i64> {
    let lower = text.trim().to_lowercase();
    let with_unit = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)]
        .into_iter()
        .find_map(|(unit, size)| Some(lower.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size))
        .filter(|seconds| *seconds < i64::MAX as f64)
        .map(|seconds| seconds as i64);
    with_unit.or_else(|| lower.parse().ok()).filter(|seconds| *seconds >= 1).ok_or_else(|| {
        Error::new(format!("`{text}` is not a duration of a second or more"))
            .help("use seconds, or a number and a unit, such as `90s`, `30m`, `1.5h` or `1d`")
    })
}

/// The fields of a task that a board from Hermes 0.13 has no column for.
pub const LATER_FIELDS: [&str; 3] = ["branch", "goal", "goal_max_turns"];
