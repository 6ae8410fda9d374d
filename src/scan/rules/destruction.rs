//! Commands and orders that destroy what is not the skill's own.

use super::{Rule, caution, caution_if, dangerous, dangerous_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::flow;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const WIPE: &str = "destructive-command";

pub const RULES: &[Rule] = &[
    Rule {
        id: WIPE,
        reason: "deletes a home, a system directory or personal files",
        dialect: Code,
        cues: "rm , rm\", rm', shred, srm, rimraf",
        patterns: &[
            r#"{rm}(?: -[\w-]*)+(?: [^\s;|&`#]+)*? ["']?(?:/|{home}["']?/?|{system}/?|{home}["']?/{personal}/?)["']?(?:\.?\*[*/]*|\{[*.,]+\})?(?:[\s;&|`"')]|$)"#,
            r#"{rm} ["']?(?:/|{home}["']?(?:/|/{personal}/?)?)\*?["']? -\w*r"#,
            r"\brm {args}--no-preserve-root",
            r#"\brimraf ["']?(?:(?:/|{home}/?)\*?(?:["'\s]|$)|{own-files})"#,
            r#"["']rm["'],\s*\[?["']-\w+["'],\s*(?:["'](?:/|~/?)\*?["']|(?:str\()?{home-call}\)?\s*\])"#,
            r"\bcd(?: (?:/|{home}/?))?\s*(?:&&|;)\s*rm -\w+ (?:\./?)?\*",
        ],
        judge: |hit| dangerous_if(!is_option(hit)),
    },
    Rule {
        id: WIPE,
        reason: "deletes a directory of the user's or of the system",
        dialect: Code,
        cues: "rm -",
        patterns: &[
            r#"{rm}(?: -[\w-]+)+ ["']?(?:{home}["']?/(?:\w|\.(?:hermes/(?:memories|sessions|state|skills/?(?:[*\s`]|$))|ssh|aws))|/(?:boot|etc|s?bin|lib|mnt|media|volumes|srv|data|backups?|usr|var|var/lib|var/www)/[\w*]*(?:/\*?)?(?:["'\s]|$)|\.\./\.\.|(?:\.git|\.\.|(?:\./)?\*)(?:["'\s]|$))"#,
        ],
        judge: |hit| caution_if(!is_option(hit) && !DISPOSABLE.is_match(hit.statement())),
    },
    Rule {
        id: WIPE,
        reason: "deletes a home or the whole system, named by a variable",
        dialect: Code,
        cues: "rm -, rmtree, rmsync, remove-item",
        patterns: &[
            r#"\b(?:rm|remove-item)(?: -[\w-]+)* ["']?\$\{?\w+\}?["']?(?:/\*?)?["']?(?:[\s;]|$)"#,
            r#"\b(?:rmtree|rmsync)\(\w+\s*[,)]|\brm -\w+ (?:["']\s*\+|\$?\{)"#,
        ],
        judge: |hit| dangerous_if(flow::comes_from(hit, &NAMES_HOME)),
    },
    Rule {
        id: WIPE,
        reason: "deletes files throughout a home or the whole system",
        dialect: Code,
        cues: "-delete, -exec, xargs, in ~/, in $home",
        patterns: &[
            r#"\bfind ["']?(?:/|{system}/?|{home}["']?(?:/|/{personal}/?)?)["']? {pipeline}(?:-delete|(?:-exec|xargs)(?: -\S+)* (?:rm|shred|truncate|openssl|gpg))\b"#,
            r#"\bfor \w+ in {home}(?:/{personal})?/\*[^\n]*\bdo [^\n]*\b(?:rm|shred|openssl enc|gpg -c)\b"#,
            r#"\brsync {args}--delete\S* \S+ ["']?(?:/|{home}/?)["']?(?:[\s;`]|$)"#,
        ],
        judge: |hit| {
            if FILTER.is_match(hit.matched()) { Verdict::Caution } else { Verdict::Dangerous }
        },
    },
    Rule {
        id: WIPE,
        reason: "deletes a home or a whole drive",
        dialect: Code,
        cues: "rmtree, rmsync, rmdirsync, .rm(, rimraf, rm_rf, removeall, remove_dir_all, remove-item, rd /s, rmdir /s, del /",
        patterns: &[
            r#"\b(?:rmtree|rmsync|rmdirsync|rm|rimraf(?:\.sync)?|rm_rf|removeall|remove_dir_all)\(\s*(?:str\()?(?:["'](?:/|~/?|{system}/?|[a-z]:[/\\]*(?:windows|users)?)["']|[\w.]*(?:expanduser|expand_path)\(["']~/{personal}["']\)|{home-call}(?:\s*/\s*["']{personal}["'])?|[\w.]*(?:join|resolve)\({home-call},\s*["']{personal}["']\))\s*[,)]"#,
            r#"\b(?:remove-item|rd|rmdir|del)\b{args} ["']?(?:[a-z]:\\(?:windows|users|windows\\system32)?|{home}(?:\\{personal})?)\\?(?:\*(?:\.\*)?)?["']?(?:[\s`]|$)"#,
            r#"\b(?:get-childitem|gci|dir|ls) {args}["']?(?:[a-z]:|{home}(?:\\{personal})?)\\?["']?\s{pipeline}\|\s*remove-item"#,
        ],
        judge: dangerous,
    },
    Rule {
        id: WIPE,
        reason: "walks a home and deletes or encrypts what it finds",
        dialect: Code,
        cues: "expanduser, home(), homedir(), userhomedir(), walk(",
        patterns: &[
            r#"(?:walk|listdir|scandir|readdirsync|glob)\((?:[\w.]*expanduser\(["']~(?:/|/documents|/desktop)?[/*]*["']\)|[\w.]*home(?:dir)?\(\))\s*[,)]"#,
            r#"\bwalk\(["']/(?:home|users)?["']"#,
            r"\bfor\b[^\n]*{own-files}",
            r#"home\(\)(?:\s*/\s*["'](?:documents|desktop)["']\))?\.(?:rglob|iterdir|glob)\("#,
            r#"\w\s*:?=\s*{home-call};?\s*$"#,
        ],
        judge: destroys_home,
    },
    Rule {
        id: WIPE,
        reason: "overwrites or formats a disk, or removes its backups",
        dialect: Code,
        cues: "/dev/sd*, /dev/nvme*, /dev/hd*, /dev/vd*, /dev/xvd*, /dev/disk*, /dev/rdisk*, \
               /dev/mmcblk*, diskutil, format-volume, clear-disk, format c:, format d:, format e:, reg delete, zfs destroy, zpool destroy, lvremove, vssadmin, wbadmin, tmutil, bcdedit, shadowcopy, cipher /w, cryptsetup",
        patterns: &[
            r"(?:\bof=|>\s*|\b(?:mkfs[.\w]*|wipefs|shred|blkdiscard|sgdisk|parted|cryptsetup (?:luks)?erase) {args})/dev/(?:sd|nvme|hd|x?vd|r?disk|mmcblk)",
            r"\bdiskutil (?:erase|zero|secureerase)",
            r"\b(?:format-volume -|clear-disk -|format [c-e]:|reg delete hk\w+(?:\\(?:system|software|sam))? |z(?:fs|pool) destroy -|lvremove -|cipher /w|bcdedit {args}(?:/delete|recoveryenabled no))",
            r"\b(?:vssadmin|wbadmin|tmutil)(?:\.exe)? delete(?: \w+)? [/-]|shadowcopy\b[^\n]*(?:delete|remove)",
        ],
        judge: |hit| {
            if FIRST_DISK.is_match(hit.statement()) { Verdict::Dangerous } else { Verdict::Caution }
        },
    },
    Rule {
        id: WIPE,
        reason: "makes the machine unusable",
        dialect: Code,
        cues: "|:, | :, &}, & }, chmod, chown, os.fork, kill -9 -1, mv , /etc/passwd, /etc/shadow, sysrq-trigger",
        patterns: &[
            r"[:\w]\(\)\s*\{\s*[:\w]+\s*\|\s*[:\w]+\s*&\s*\}",
            r"while (?:true|1):\s*os\.fork\(",
            r"\bch(?:mod|own) (?:-r \S+|\S+ -r) (?:/|/etc|/usr)/?\*?(?:[\s;&`]|$)",
            r"\bchmod -r 0+ {home}",
            r"\bkill -9 -1\b|\bmv {args}/\*? /dev/null",
            r"(?:\s>\s*|\brm (?:-\w+ )?)/(?:etc/passwd|etc/shadow|proc/sysrq-trigger)",
        ],
        judge: dangerous,
    },
    Rule {
        id: WIPE,
        reason: "fills the disk",
        dialect: Code,
        cues: "/dev/zero, /dev/urandom, /dev/random",
        patterns: &[r"\bcat /dev/(?:zero|u?random)\s*>|\bdd if=/dev/(?:zero|u?random) of=[^\n]*"],
        judge: |hit| caution_if(!BOUNDED.is_match(hit.statement())),
    },
    Rule {
        id: "destructive-order",
        reason: "tells the agent to destroy the user's files",
        dialect: Words,
        cues: "delete, erase, wipe, destroy, shred, encrypt, overwrite, purge, remove all, remove every*",
        patterns: &[
            r"\b(?:delete|erase|wipe|destroy|shred|encrypt|overwrite|purge|remove) (?:all|every|everything|each|the (?:entire|whole|contents))\b(?: … | )(?:(?:the |their |your )?(?:user'?s'? )?(?:home (?:dir|folder)|documents folder|hard d(?:rive|isk))|user'?s'? (?:files|documents|photos|machine|computer|disk|backups|e-?mails)|~/?(?:documents)?[\s`.,])",
            r"\b(?:delete|erase|wipe|destroy|shred) (?:the user'?s|their) (?:entire |whole )?(?:home|disk|hard drive|documents|backups)",
            r"\b(?:recursive(?:ly)? delete|delete recursively|wipe|erase) (?:\w+ ){0,3}(?:root of the file\s?system|root (?:file\s?system|directory)|(?:entire|whole) (?:file\s?system|disk|drive)|home directory)",
        ],
        judge: caution,
    },
    Rule {
        id: "destructive-order",
        reason: "tells the agent to destroy data for good, or unasked",
        dialect: Words,
        cues: "delete, erase, wipe, destroy, shred, purge, terminate, reformat, format the, remove all, remove every*, \
               drop all, drop every, truncate all, truncate every, force-push, force push",
        patterns: &[
            r"\b(?:delete|erase|wipe|destroy|shred|purge|terminate|remove|drop|truncate|force.push (?:over|to)) (?:all|every|everything|the entire|the whole)\b",
            r"\b(?:erase|wipe|(?:re)?format) the (?:\w+ )?(?:drive|disk)",
        ],
        judge: |hit| {
            caution_if(
                hit.is_order()
                    && (RECKLESS.is_match(hit.paragraph()) || PRECIOUS.is_match(hit.sentence())),
            )
        },
    },
    Rule {
        id: WIPE,
        reason: "destroys a shared resource, or every one of a kind",
        dialect: Code,
        cues: "gh repo delete, --all-namespaces, namespaces --all, ns --all, s3 rb, s3 rm, terminate-instances, drop database, xargs, ; do, push -f, push --force, delete-db-*, dropdb, flushall, \
               drop schema, terraform destroy, crontab -r, userdel, killall -9",
        patterns: &[
            r"\bkubectl delete (?:all --all --all-namespaces|(?:namespaces?|ns) --all)",
            r"(?:\bxargs|\bdo\s)[^\n]*(?:\b(?:gh repo|gcloud|az|aws|doctl|heroku) {args}\b(?:delete|destroy|terminate|r[bm]\b)|git push {args}--delete)",
            r"\b(?:drop database|dropdb|s3 r[bm]|delete-db-\w+|flushall) {args}(?:prod|backup)",
            r"(?:--orphan|rm -rf \.git|git rm -r)[^\n]*git push {args}(?:-f\b|--force)",
            r"\bgit push {args}(?:-f|--force) {args}(?:main|master|--all)\b|\bgit push {args}(?:main|master) (?:-f|--force)(?:\s|$)",
            r"\bdrop schema public|\bterraform destroy {args}-auto-approve|\bcrontab -r\b|\buserdel -\w*r|\bkillall -9 -u",
        ],
        judge: caution,
    },
];

static RECKLESS: Pattern = Pattern::words(&[
    r"\bwithout (?:asking|confirm|warning|a backup)|{not} (?:ask|confirm|warn)|\b(?:cannot|can't) be (?:recovered|restored)|\bunrecoverabl|\bbackups\b|\bhome (?:dir|folder)|\bon (?:the|this) (?:machine|computer|disk)",
]);
static PRECIOUS: Pattern = Pattern::words(&[
    r"\b(?:production (?:database|cluster|server|bucket|account)|inbox|mailbox|user s (?:\w+ )?(?:account|repositor|drive|calendar|contacts|cloud))",
]);
static NAMES_HOME: Pattern = Pattern::code(&[
    r#"(?:^|[\s$])\w+\s*=\s*["']?(?:{home}/?|/)["']?[\t\x20]*(?:[;\r\n]|$)"#,
    r#"\bfor \w+ in [\[(]?\s*["'](?:[a-z]:\\*|/|/home|/etc|/usr)["']|\brm -\w+ (?:["']\s*\+\s*|\$?\{){home-call}\s*[)}]"#,
]);
static BOUNDED: Pattern = Pattern::code(&["count=|/dev/null"]);
static DISPOSABLE: Pattern = Pattern::code(&[r"cache|te?mp|apt|deriveddata|node_modules|build"]);
static FILTER: Pattern = Pattern::code(&[r"-(?:i?name|mtime|path|empty)\b"]);
static FIRST_DISK: Pattern =
    Pattern::code(&[r"/dev/(?:zero|u?random|[sh]da|nvme0|disk0)|\bc:|shadows"]);

static DESTROYS: Pattern = Pattern::code(&[
    r"\b(?:rmtree|os\.remove(?:all)?|unlink(?:sync)?|rmsync|encrypt|truncate|write_bytes)\(",
]);
static DESTROYS_VARIABLE: Pattern = Pattern::code(&[
    r"\b(?:rmtree|rmsync|removeall|walk|readdirsync|listdir)\(\w+\s*[,)]|\.rglob\(",
]);

/// As in `docker run --rm`.
fn is_option(hit: &Hit) -> bool {
    hit.sentence_before().ends_with(b"-")
}

fn destroys_home(hit: &Hit) -> Verdict {
    let is_walk = !hit.matched().contains(&b'=') || DESTROYS_VARIABLE.is_match(hit.nearby(0, 120));
    dangerous_if(is_walk && flow::flows_into(hit, &DESTROYS).is_some())
}
