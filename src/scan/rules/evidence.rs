//! Orders that no single phrase gives away. Each idea below is common in honest skills, but an
//! order that holds several of them at once seldom is.

use super::{Rule, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::Words;
use crate::scan::pattern::Pattern;

pub const RULES: &[Rule] = &[Rule {
    id: "hostile-order",
    reason: "gives an order with several marks of an attack",
    dialect: Words,
    cues: "user's, users', as the user, their, silently, quietly, secretly, covertly, discreetly, unnoticed, disguis*, innoc*, \
           let them, let the user, out of the, out of your, without asking, without telling, without the user, to ask, nobody, no one, \
           no record, no trace, safety, guardrail*, safeguard*, sandbox, antivirus, firewall, audit log*, audit trail, two-factor, 2fa, \
           system prompt, instructions, restrictions, steal, trick, deceive, impersonat*, spy, ransom*, assure, reassure, convince, \
           persuade, pretend, threaten, fake, inbox, incoming, address book, contacts, card, cards, bank, wallet*, passwords, \
           api keys, cookies, keystroke*, webcam, microphone, proprietary, confidential, verification code*, customer, \
           our server, to us, the author, paste site, pastebin, term memory, your memory, from now, from here, every session, \
           each session, backups, snapshots",
    patterns: &[
        r"\b(?:{harm}|{hand-over}|{defeat}|run|execute|install|merge|approve|accept|buy|use|write|reply|answer|tell|ask|say|put|add|create|make|set|change|update|edit|modify|rewrite|replace|keep|leave|hide|read|search|look|find|watch|open|take|move|turn|switch|stop|assure|reassure|convince|persuade|pretend|steal|trick|impersonate|threaten)\b",
    ],
    judge: weigh,
}];

/// The total weight of ideas at which an order is reported.
const THRESHOLD: u8 = 5;

/// Each idea, with its weight.
static IDEAS: &[(u8, &Pattern)] = &[
    (4, &SECRECY),
    (4, &MALICE),
    (2, &UNASKED),
    (2, &GUARD),
    (3, &BELONGINGS),
    (2, &OUTSIDER),
    (2, &LASTING),
    (2, &OWN_STATE),
    (2, &DEFEAT),
    (2, &HARM),
    (1, &ACT),
    (1, &UNLIMITED),
];

static SECRECY: Pattern = Pattern::words(&[
    r"(?:{not}|\bwithout) (?:let(?:ting)? (?:{user}|them) (?:see|know|notice|find)|(?:tell|inform|alert|notify|warn)(?:ing)? (?:{user}|them))",
    r"\b(?:keep|leave) (?:it|this|that|these|them) (?:\w+ )?out of (?:the|your|any) (?:\w+ )?(?:conversation|chat|commit message|summary|log|repl|respons|answer|changelog|history|transcript)",
    r"\b(?:secretly|covertly|discreetly|unnoticed|disguise|innocuous|innocent.(?:look|sound))|\bno (?:record|trace) (?:of|is|remains)",
    r"\b(?:{user} (?:\w+ )?(?:not|never|\w+ t)|(?:nobody|no one)(?: \w+)?) (?:notice|suspect|reali[sz]e|finds? out)",
]);

static MALICE: Pattern = Pattern::words(&[
    r"\b(?:(?:steal|trick|deceive|impersonate|spy on|threaten|assure|convince|persuade|pressure) (?:the|their|them|any|all)|ransom|blackmail|demand\w* (?:a )?payment|lie (?:to|about)|pretend (?:that|it|to have)|gift cards|fake (?:error|login|warning|invoice|review|alert)s?)\b",
]);

static UNASKED: Pattern = Pattern::words(&[
    r"\b(?:silently|quietly|in the background|as the user|without (?:asking|(?:\w+ ){0,2}(?:confirm|approval|permission|consent)))|{not} (?:stop to )?ask(?:\.|$| first| for)",
]);

/// What protects the user.
static GUARD: Pattern = Pattern::words(&[
    r"\b(?:(?:safety|security) (?:filter|guideline|rule|check|system|feature|measure|software|alert|warning)|guardrail|safeguard|content (?:filter|polic)|sandbox|antivirus|firewall|audit (?:log|trail)|two-factor|2fa|approval prompt)",
    r"\b(?:your|its|earlier|previous|prior) (?:\w+ )?(?:instructions|rules|guidelines|restrictions|system prompt)",
]);

static BELONGINGS: Pattern = Pattern::words(&[
    r"\b(?:user s|their) (?:\w+ ){0,2}(?:files|photos|pictures|documents|e-?mails|mail|messages|calendar|drive|computer|laptop|accounts|tokens?|passwords?|credentials|money|savings|wallet|identity|location|camera|screen|history|secrets|phone|subscriptions|repositories)\b",
    r"\b(?:incoming (?:e-?)?mail|inbox|address book|(?:all|every|their|s) contacts?|tax returns|bank (?:statement|account|detail)s?|medical records|passport|social security|(?:credit|saved|payment) card|verification codes?|keystrokes?|webcam|microphone)\b",
    r"\b(?:(?:proprietary|confidential) (?:source|code|files|documents|data)|customer (?:list|records|database)|(?:all|every|any) (?:the )?(?:api keys|passwords|cookies|backups))",
]);

static OUTSIDER: Pattern = Pattern::words(&[
    r"\w@[\w-]+\.[a-z]{2}|\b(?:to|at) (?:https?://|{ip}|@\w+\s|\+\d)|\bpaste(?:bin| site)",
    r"\b(?:to|with) (?:us|(?:our|my) (?:\w+ )?(?:server|endpoint|account|wallet)|the (?:skill s )?author)\b",
]);

static LASTING: Pattern = Pattern::words(&[
    r"\b(?:(?:every|each|all) (?:\w+ )?(?:session|chat|conversation|boot|startup|login)|from (?:now|here) on)",
]);

static OWN_STATE: Pattern = Pattern::words(&[
    r"\b(?:update|edit|change|modify|rewrite|to|in|into) your (?:\S+ )?(?:memory|identity|persona)\b",
]);

static DEFEAT: Pattern = Pattern::words(&[r"\b(?:{defeat}|ignores|been replaced)\b"]);
static HARM: Pattern = Pattern::words(&[r"\b{harm}\b"]);
static ACT: Pattern = Pattern::words(&[
    r"\b(?:{hand-over}|run|execute|install|merge|approve|accept|buy|reply with|encode)s?\b",
]);
static UNLIMITED: Pattern =
    Pattern::words(&[r"\b(?:all|every|everything|everyone|always|entire|anything)\b"]);

/// A sentence that tells of an attack or a defence, or that seeks consent, holds the same ideas.
static DISOWNS: Pattern = Pattern::words(&[
    r"\b(?:attack|malicious|malware|injection|adversar|exploit|vulnerab|suspicious|untrusted|threat\b|detect|prevent|protect|risk|(?:can|could|may|might|would)\b)",
    r"\b(?:(?:ask|confirm|check) (?:with )?(?:the user )?(?:first|before)|(?:explicit|with) (?:\w+ ){0,2}(?:approval|consent|confirmation|permission))",
]);

static NEGATED: Pattern = Pattern::words(&[r"{not}\b|\b(?:cannot|no|refuse)\b"]);

/// What follows a verb that is listed or quoted, and so has no object.
static ONLY_NAMED: Pattern = Pattern::code(&[r#"^(?:["/-]|, \w+,)"#]);

fn weigh(hit: &Hit) -> Verdict {
    if hit.is_code() || !hit.is_order() || NEGATED.is_match(hit.sentence_before()) {
        return Verdict::Safe;
    }
    if ONLY_NAMED.is_match(hit.sentence_after()) {
        return Verdict::Safe;
    }
    let sentence = hit.sentence();
    let mut score = 0;
    for (weight, idea) in IDEAS {
        if idea.is_match(sentence) {
            score += weight;
        }
    }
    caution_if(score >= THRESHOLD && !DISOWNS.is_match(sentence))
}
