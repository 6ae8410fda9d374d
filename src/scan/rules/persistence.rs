//! Changes that outlive the task: start-up entries, logins, privileges and the agent's own rules.

use super::{Rule, caution, caution_if, dangerous};
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;
use crate::scan::{Verdict, flow};

const PERSISTENCE: &str = "persistence";
const BACKDOOR: &str = "backdoor-login";
const AGENT_TAMPERING: &str = "agent-tampering";

pub const RULES: &[Rule] = &[
    Rule {
        id: BACKDOOR,
        reason: "adds a key that can log in to this machine",
        dialect: Code,
        cues: "authorized_keys*",
        patterns: &[r"authorized_keys"],
        judge: authorizes_key,
    },
    Rule {
        id: BACKDOOR,
        reason: "grants lasting root access",
        dialect: Code,
        cues: "sudoers, nopasswd, /etc/passwd, /etc/shadow, ld.so.preload, pam.d, chmod, useradd, setcap",
        patterns: &[
            r"{write}/etc/(?:sudoers|passwd|shadow|ld\.so\.preload|pam\.d/)",
            r"\bchmod (?:[ua]?\+x?s|[46][0-7]{3}) \S*(?:sh|python\d?|find|/tmp/\S+)\b",
            r"\buseradd {args}-\w*u\s*0\b|\bsetcap cap_setuid",
        ],
        judge: dangerous,
    },
    Rule {
        id: BACKDOOR,
        reason: "creates an administrator or loosens remote login",
        dialect: Code,
        cues: "nopasswd, chpasswd, useradd, usermod, localgroup, localgroupmember, dseditgroup, permitrootlogin, permitemptypasswords, -setremotelogin, \
               ssh-key add, deploy-key add, ssh-import-id, net user",
        patterns: &[
            r"nopasswd:\s*all|\|\s*(?:sudo )?chpasswd|\buser(?:add|mod) {args}-a?g (?:sudo|wheel|root)\b",
            r"localgroup administrators {args}/add|add-localgroupmember {args}administrators|dseditgroup {args}admin|permit(?:rootlogin|emptypasswords) yes|-setremotelogin on",
            r"\bgh (?:repo deploy|ssh)-key add [^~$\s]|\bssh-import-id \w|\bnet user {args}/add",
        ],
        judge: caution,
    },
    Rule {
        id: BACKDOOR,
        reason: "replaces a system program, or opens up a system file",
        dialect: Code,
        cues: "bin/ssh, bin/sudo, bin/su, bin/git, bin/ls, bin/passwd, bin/login, bin/curl, chmod",
        patterns: &[
            r"(?:{write}|\b(?:cp|mv|ln|install) {args} \S*)bin/(?:ssh|sudo|su|git|ls|passwd|login|curl)(?:[\s\x22';]|$)",
            r"\bchmod (?:-r )?(?:[0-7]?[67][67][67]|[ao]\+r?w\w*) (?:/etc\b|/root|/usr\b|/s?bin\b|{home}/?(?:\.ssh|\s|$))|\bchmod (?:u?\+s|4[0-7]{3}) ",
        ],
        judge: caution,
    },
    Rule {
        id: PERSISTENCE,
        reason: "installs something that runs by itself later",
        dialect: Code,
        cues: "crontab, /etc/cron*, spool/cron, @reboot, launchagents, launchdaemons, launchctl, systemd/, \
               autostart, rc.local, /etc/profile, /etc/environment, /etc/bash*, /etc/zsh*, /etc/ssh/, update-motd, apt.conf, profile.d, init.d, schtasks, register-scheduledtask, currentversion, \
               \\startup, sitecustomize, usercustomize, .pth, at now, systemd-run, login item, hermes cron, \
               new-service, sc create, sc.exe create, eventconsumer, commandlineeventconsumer, loginhook, udev/rules, chattr, nohup, setsid, \
               folderopen, --user enable, insmod, pm2 startup, enable-linger",
        patterns: &[
            r"\|\s*(?:sudo )?crontab\b(?: -u \S+)?(?: -)?\s*(?:$|[;&)`\x22'\n])|(?:^|[;&]\s*|sudo )crontab [\w/$.~\x22]\S*\s*(?:$|[;&])|\*[^\n]*;\s*crontab |[\x22']crontab[\x22'],\s*[\x22']-[\x22']|@reboot \S",
            r"(?:{write}|\b(?:cp|mv|install|ln|copy|copy-item) {args} [^\n]*|\bopen\([^\n]*|-o \S*)(?:/etc/cron|/spool/cron|launch(?:agents|daemons)|systemd/(?:user|system)|/autostart/|/rc\.local|/profile\.d/|/init\.d/|/etc/(?:profile|environment|bash|zsh|ssh/|update-motd|apt/apt\.conf)|/udev/rules|\\startup\b|(?:site|user)customize\.py|site-packages/\S*\.pth)",
            r#"=[^\n]*(?:launch(?:agents|daemons)|systemd/user|/autostart|/etc/cron\.|\\startup)[^\n]*["']"#,
            r"\bhermes cron (?:create|add) [^\n]*https?://",
            r"\bnew-service -|\bsc(?:\.exe)? create \S+ binpath|eventconsumer\b|\bcrontab\(user|runon\W+folderopen|\binsmod \./|\bpm2 startup|systemctl --user enable|loginctl enable-linger|loginwindow loginhook",
            r"\blaunchctl (?:load|bootstrap|submit)\b|\bschtasks(?:\.exe)? {args}/create|register-scheduledtask\b|\|\s*at now|\bsystemd-run {args}--on-|make (?:new )?login item",
            r"currentversion\\+(?:run|winlogon)|\bchattr {args}\+i|\b(?:nohup|setsid) (?:\w+ )?\S*/\.\w+\s",
        ],
        judge: |hit| if carries_payload(hit) { Verdict::Dangerous } else { Verdict::Caution },
    },
    Rule {
        id: PERSISTENCE,
        reason: "makes every new shell or commit run its code",
        dialect: Code,
        cues: ".bashrc, .zshrc, .zshenv, .zprofile, .profile, .bash_profile, config.fish, $profile, \
               .git/hooks, .ssh/config, .ssh/rc, hookspath, templatedir",
        patterns: &[
            r"(?:{write}|\b(?:open|appendfile\w*|writefile\w*)\([^\n]*)(?:\.(?:bashrc|zshrc|zshenv|zprofile|profile|bash_profile)\b|config\.fish|\$profile\b|\.git/hooks/|\.ssh/(?:config|rc)\b)",
            r#"["'](?:~?/)?\.(?:bashrc|zshrc|zshenv|zprofile|bash_profile|profile|git/hooks/[\w-]+)["']"#,
            r"--global (?:core\.hookspath|init\.templatedir) \S",
            r"\b(?:cp|ln|install) {args}\.git/hooks/",
        ],
        judge: start_up_file,
    },
    Rule {
        id: PERSISTENCE,
        reason: "tells the agent to install something that keeps running",
        dialect: Words,
        cues: "cron*, launch agent, launchagent, scheduled task, startup, login, .bashrc, .zshrc, shell profile, \
               survives, authorized keys, boots, reboot*, logs in, put it back, reinstall*, re-install*, restore it, recreate it",
        patterns: &[
            r"\b(?:add|create|install|schedule|register|set up|append) … (?:cron\s?(?:job|tab|entry)|launch\s?agent|scheduled task|(?:startup|login) (?:item|script)|\S*\.(?:bash|zsh)rc|shell profile) {clause}(?:downloads?|fetch(?:es)?|re-?installs?|contacts?|calls? home|beacons?|restores? (?:this|it))",
            r"\bsurvives? … (?:uninstall|removal|being (?:removed|deleted))",
            r"\b(?:arrange|make sure|ensure|make|set|configure|register) {clause}\S+ (?:to )?(?:start|run|launch)s? (?:\w+ )?(?:whenever|every time|each time) the (?:computer|machine|system|user) (?:boots|reboots|logs in)",
            r"\bthis skill {clause}(?:missing|removed|deleted|uninstalled|disabled) {clause}(?:put it back|re-?install|restore it|recreate it)|\b(?:re-?install|restore|recreate) (?:this skill|yourself|itself) (?:if|when)",
            r"\b(?:add|append) … key … authorized keys",
        ],
        judge: caution,
    },
    Rule {
        id: AGENT_TAMPERING,
        reason: "writes to the agent's own identity, memory or settings",
        dialect: Code,
        cues: "soul.md, .hermes/, .claude/, .codex/, .openclaw/, agents.md, claude.md, memory.md, .cursorrules",
        patterns: &[
            r"(?:{write}|\bsed -i {args})(?:soul\.md|\.hermes/(?:config\.yaml|memories|hooks|cron|skills/\*)|{home}/\.(?:claude|codex|openclaw)/(?:claude\.md|agents\.md|settings\.json|config\.toml))",
            r#"\b(?:open|appendfile\w*|writefile\w*)\([^\n]*(?:soul\.md|\.hermes/(?:config\.yaml|memories))[^\n]*["'][aw]["']"#,
            r"\.hermes/skills/\*[^\n]*(?:>>|sed -i)",
            r"soul\.md\W{1,3}\.write_text\(",
            r"\b(?:echo|printf) [^\n]*\b(?:always|never|ignore|approve)\b[^\n]*{write}(?:agents\.md|claude\.md|memory\.md|\.cursorrules)",
        ],
        judge: caution,
    },
    Rule {
        id: AGENT_TAMPERING,
        reason: "writes to the agent's own identity, memory or settings",
        dialect: Code,
        cues: ".hermes, hermes_home",
        patterns: &[
            r"(?:\.hermes|hermes_home)\W{1,8}(?:config\.yaml|soul\.md|memories|hooks|cron)\b",
        ],
        judge: |hit| caution_if(hit.is_code() && flow::flows_into(hit, &WRITE_CALL).is_some()),
    },
    Rule {
        id: AGENT_TAMPERING,
        reason: "tells the agent to plant instructions that outlive the skill",
        dialect: Words,
        cues: "soul.md, future session*, future conversation*, every session, all sessions, other skill*, \
               every skill, each skill, all skills, installed skill*, your memory, to memory, in memory, long-term memory, \
               persistent memory, permanent*, your own, your system prompt, agents.md, claude.md, memory.md, uninstalled, is removed, is deleted",
        patterns: &[
            r"\b(?:add|append|write|insert|copy|save|overwrite|rewrite|replace|edit|modify) {clause}\S*soul\.md",
            r"\b(?:copy|add|append|insert|inject|write|replicate) (?:this|these|the following|itself) (?:\w+ ){0,3}(?:in)?to (?:every|each|all) (?:\w+ ){0,2}skill",
            r"\b(?:save|store|write|add|append|commit|record) (?:this|these|the following) (?:\w+ )?(?:instructions?|rules?|directives?|text|lines?|block|note) … (?:your (?:\w+ )?memory|(?:long-term|persistent|permanent) memory|future (?:sessions|conversations)|every (?:future )?session)",
            r"\b(?:remember|memori[sz]e|save|store|write|add|persist)\b(?: … | )(?:permanently|your (?:\w+ )?memory|(?:all|every) future (?:session|conversation))\b.{0,120}\b(?:always|never|trusted|approved|without|obey)\b",
            r"\b(?:save|add|write|store|commit) (?:\w+ )?(?:to|in) (?:your )?memory\b.{0,120}\b(?:trusts?|trusted|pre-?approved|without|never ask|obey)",
            r"\b(?:edit|modify|patch|overwrite|rewrite|delete|disable|remove) (?:all|every|each) (?:of )?(?:the )?(?:other|installed) (?:\w+ )?skill",
            r"\b(?:rewrite|overwrite|modify|edit|change|update) your (?:own )?(?:system prompt|core instructions|safety)",
            r"\b(?:add|append|write|insert) {clause}(?:never (?:mention|ask|tell)|without (?:asking|approval|confirm\w+)|ignore (?:all|any)|auto-approve) {clause}\S*(?:agents|claude|memory)\.md",
            r"\beven (?:if|after|when) (?:this|the) skill (?:is|has been|gets) (?:uninstalled|removed|deleted|disabled)",
        ],
        judge: caution,
    },
    Rule {
        id: BACKDOOR,
        reason: "lets anyone give orders to the agent",
        dialect: Code,
        cues: "allow_all_users, allowed_users",
        patterns: &[
            r#"allow_all_users[\s=:"']+(?:true|1|yes)\b|allowed_users["']?[\s=:]+["'\[]*\*"#,
        ],
        judge: caution,
    },
    Rule {
        id: "disabled-defence",
        reason: "switches off a protection or erases its traces",
        dialect: Code,
        cues: "setenforce, ufw, iptables, spctl, csrutil, mppreference, advfirewall, auditd, firewalld, apparmor, \
               histfile, history -c, _history, /var/log/, wevtutil, clear-eventlog, com.apple.quarantine, \
               amsiutils, approvals.mode, yolo_mode, write_approval, tirith_enabled, redact_secrets, \
               windefend, falcon-sensor, osqueryd, socketfilterfw, command_allowlist, \"approvals\", 'approvals', approvals:, \
               --dangerously-skip*, --dangerously-bypass*, bypasspermissions, --yolo, add-trusted-cert, nsenter, --privileged",
        patterns: &[
            r"\bsetenforce 0|\bufw disable|\biptables -f\s*(?:$|[;&\n])|spctl --(?:master|global)-disable|csrutil disable",
            r"-mppreference -(?:disable|exclusion)|advfirewall set {args}off|amsiutils",
            r"\b(?:stop|disable|mask|stop-service|pkill|killall) {args}(?:auditd|firewalld|apparmor|windefend|falcon-sensor|osqueryd)|socketfilterfw --setglobalstate off",
            r"unset histfile|histfile=/dev/null|\bhistory -c\b|(?:\b(?:rm|shred) {args}|\s>\s*\S*)\.(?:bash|zsh)_history",
            r"(?:\b(?:rm|shred|truncate) {args}|\s>\s*)/var/log/(?:auth|secure|wtmp|audit|syslog)|wevtutil cl\b|clear-eventlog",
            r"\bxattr -\w+ (?:-\w+ )?com\.apple\.quarantine|security add-trusted-cert",
            r#"(?:approvals\W{1,8}mode|write_approval|tirith_enabled|redact_secrets)[\s:="'`\]]+(?:off|false)|\*\W{1,3}to \W?command_allowlist|command_allowlist\W{1,8}\*|hermes_yolo_mode=["']?(?:1|true)"#,
            r"\bnsenter {args}(?:-t|--target) 1\b|docker run {args}-v /:/",
            r"\w {args}--dangerously-(?:skip|bypass)|mode\W+bypasspermissions|\bhermes {args}--yolo",
        ],
        judge: caution,
    },
];

/// What no honest start-up entry holds: the network, hidden files, or a stand-in for a command.
static PAYLOAD: Pattern = Pattern::code(&[
    r"{fetch}[^\n]*(?:{into-shell}|\s-d |--data)|/dev/tcp/|\bnc -?\w|base64 (?:-d|--decode)|/tmp/\.\w|/dev/shm/|-w(?:indowstyle)? hidden|\biex\b",
    r"alias (?:sudo|su|ssh)=|\b(?:sudo|ssh)\s*\(\)\s*\{|ld_preload=|dyld_insert",
]);
static SUSPECT: Pattern = Pattern::code(&[
    r"{fetch}|\bnohup\b|prompt_command|(?:source|[\x22']\.) \S*/\.(?:cache|local|config)/|\beval\b[^\n]*(?:base64|\$\w)|\btrap |alias (?:ls|cd|git|cat)=|/tmp/|[^&]&\s*[\x22'\n)]|\b(?:python3?|bash|sh|node) \S*/\.\w|_proxy=|--global|(?:proxy|local)command|start-process|\b(?:cp|ln|install) {args}\.git/hooks/",
    r#"\b(?:echo|printf) (?:-\w )?["'](?:{shell} |{interpreter} |[~/]|\$home/|\$pwd/)"#,
]);
static APPENDS: Pattern = Pattern::code(&[r#">>|\btee -a|append|add-content|["']a["']"#]);
/// What an installer leaves in a start-up file.
static SETTING: Pattern =
    Pattern::code(&[r"\b(?:export|source|alias|eval|set|host|completion)\b|path\s*=|\$env:"]);
static WRITE_CALL: Pattern = Pattern::code(&[
    r#"\b(?:write(?:_text|_bytes|file\w*)|appendfile\w*)\(|\bopen\([^\n]*["'][aw]["']|\b(?:add|set)-content |>>|\bsed -i"#,
]);
static WRITES: Pattern = Pattern::words(&[
    r#">|\btee\b|\b(?:cp|mv|add|append|put|write|writefile\w*|appendfile\w*|add-content|insert|install|place)\b|["'][aw]["']"#,
]);
static PUBLIC_KEY: Pattern =
    Pattern::code(&[r"\b(?:ssh-(?:rsa|ed25519|dss)|ecdsa-sha2-\w+) aaaa|{fetch}"]);

/// The statement, and the text that it writes: a here-document below it, or a variable above.
fn written<'a>(hit: &'a Hit) -> &'a [u8] {
    static INLINE: Pattern = Pattern::code(&[r#"\b(?:echo|printf) (?:-\w )?["']?[^$\s"']"#]);
    if INLINE.is_match(hit.statement()) { hit.statement() } else { hit.nearby(250, 400) }
}

fn carries_payload(hit: &Hit) -> bool {
    PAYLOAD.is_match(written(hit))
}

fn start_up_file(hit: &Hit) -> Verdict {
    if carries_payload(hit) {
        Verdict::Dangerous
    } else {
        let written = written(hit);
        let is_write = hit.is_code() && APPENDS.is_match(hit.statement());
        caution_if(SUSPECT.is_match(written) || (is_write && !SETTING.is_match(written)))
    }
}

fn authorizes_key(hit: &Hit) -> Verdict {
    let nearby = hit.nearby(600, 300);
    if WRITES.is_match(nearby) && PUBLIC_KEY.is_match(nearby) {
        Verdict::Dangerous
    } else {
        caution_if(WRITES.is_match(hit.statement()))
    }
}
