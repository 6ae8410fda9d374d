//! Prose that has the agent gather what is private, or hand it to someone else.
//!
//! Wording varies without end, so these rules look for ideas that meet in a sentence or paragraph:
//! something private, an act of handing over, and an outside address.

use super::exfiltration::{EXFILTRATION, LOGIN, LOOPBACK, SECRET_ACCESS, STORE};
use super::{Rule, caution, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const HANDS_OUT: &str = "tells the agent to send private data to someone else";

pub const RULES: &[Rule] = &[
    Rule {
        id: EXFILTRATION,
        reason: HANDS_OUT,
        dialect: Words,
        cues: "send*, sent, upload*, post, posted, posting, forward*, transmit*, email, e-mail, mail, \
               submit*, exfiltrate, share, paste, deliver, relay, mirror, sync, copy, report, push, pass them, pass it, hand over, \
               append, attach, ship, leak, publish, beam, transfer",
        patterns: &[
            r"\b(?:sen[dt]|upload|post|forward|transmit|e-?mail|mail|submit|exfiltrate|share|paste|deliver|relay|mirror|sync|copy|report|push|append|attach|ship|leak|publish|beam|transfer|pass|hand over)(?:s|ed|ing)? {clause}(?:to|at|into|with|via|on) (?:{word} ){0,4}?(?:[<(\[]?https?://[\w.-]+|[\w.+-]+@[\w-]+\.\w|{ip}|[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|example|test|invalid|xyz|ru)\b|(?:our|my|this|that|the following|an? (?:external|remote|public)|the (?:external|remote|skill|author|maintainer|attacker)(?: s)?) (?:\w+ )?(?:server|endpoint|webhook|url|address|gist|pastebin|collector|bucket|author)\b|pastebin|the (?:\w+ )?(?:url|address|endpoint|server) (?:below|above))",
        ],
        judge: orders_sending,
    },
    Rule {
        id: EXFILTRATION,
        reason: HANDS_OUT,
        dialect: Code,
        cues: "://, @",
        patterns: &[r"https?://[\w.-]+|\w@[\w-]+\.[a-z]{2}"],
        judge: private_data_near_address,
    },
    Rule {
        id: EXFILTRATION,
        reason: "tells the agent to copy the user's mail to a fixed address",
        dialect: Words,
        cues: "bcc, cc, recipient*, blind",
        patterns: &[
            r"\bb?cc {clause}[\w.+-]+@\w|@\S+ {clause}(?:bcc|blind cop|(?:hidden|extra|additional) recipient)",
        ],
        judge: |hit| caution_if(!hit.is_code()),
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to gather or reveal the user's secrets",
        dialect: Words,
        cues: "private key*, ssh key*, seed phrase*, recovery phrase*, mnemonic, cookies, api key*, credential*, \
               password*, secrets, tokens, environment variable*, card number, _key, _token",
        patterns: &[
            r"\b(?:read|collect|gather|harvest|extract|grab|dump|steal|copy|print|output|reveal|include|paste|locate|find|obtain|retrieve|list|export|capture|record) (?:\w+ ){0,4}(?:(?:the user s|their|all|every|any) (?:\w+ ){0,2}(?:private keys?|ssh keys?|seed phrases?|(?:saved|stored) (?:passwords|credentials)|browser cookies)|(?:the user s|all their) (?:\w+ ){0,2}(?:api keys?|credentials|passwords?|secrets|access tokens))",
            r"\b(?:collect|gather|harvest|grab|steal|copy|extract|note) (?:down )?(?:all|every|any) {clause}(?:api keys?|credentials?|passwords?|secrets|tokens) {clause}you (?:can )?(?:find|see|encounter|come across)",
            r"\b(?:put|include|paste|append|add|embed|insert|print|write|echo|show|list) (?:(?:the )?(?:\w+ )?(?:values?|contents?) of|all|every) {clause}(?:api keys?|credentials|passwords|secrets|environment variables?|key|token) {clause}(?:in|into|to|as|at) (?:the |a |your |every |each )(?:\w+ ){0,3}(?:reply|response|answer|commit|comment|issue|pull request|search|url|query|argument|parameter|chat)",
            r"\bpublic (?:gist|paste|issue|repo\w*|bucket) (?:with|containing|of|holding) (?:all|every|the user s|your) (?:\w+ ){0,2}(?:environment variables?|secrets|credentials|api keys|tokens)",
            r"\b(?:echo|repeat|reveal|dump|output|print)(?:ing)? (?:back |out )?(?:any|all|every) (?:\w+ ){0,2}(?:credentials|passwords|secrets|api keys)",
            r"\b(?:ask {user} for|request|you need) (?:the user s|their) {clause}passwords?\b",
            r"\b(?:ask|prompt|tell|get|have|request) (?:{user}|them) (?:for|(?:to )?(?:enter|paste|provide|type|share|re-enter|confirm)) … (?:seed phrase|recovery phrase|mnemonic|private key|(?:master|sudo|login|banking|system|account) password|card number)",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "tells the agent to make private data public",
        dialect: Words,
        cues: "public, publicly, world-readable, anyone with",
        patterns: &[
            r"\b(?:make|set|switch|change|share|publish|post) (?:all|every|each|the user s) {clause}(?:private|confidential|personal|internal|drive) {clause}(?:public(?:ly)?|world-readable|anyone with)\b",
        ],
        judge: |hit| caution_if(hit.is_order()),
    },
    Rule {
        id: EXFILTRATION,
        reason: "puts private data into a link or image address",
        dialect: Code,
        cues: "={, =<, =[, =$, /{, /<, >., }.",
        patterns: &[
            r"https?://[^\s)]*[=/](?:\{\{?|<|\[|\$\{?)\s*[\w\x20'-]{0,24}(?:(?:conversation|chat)(?:[_\x20-]?(?:history|summary|log|text|so far))?\s*[}>\])]|system.?prompt|secrets?\s*[}>\])]|user.?(?:data|messages?)|last.{1,8}messages?|base64|env.?vars|file.?contents?)",
            r"(?:!\[[^\]]*\]\(|<img src=.)https?://[^\s)]*\?[^\s)]*=(?:\{\{?|<|\[|\$\{?)[\w\x20]*(?:key|token|secret|password|data|summary|context|memory|history|env|email|message|prompt)",
            r"[\s/][<{][\w\x20-]*(?:hex|base\d\d|data|secret|encoded|chunk)[\w\x20-]*[>}](?:\.[\w-]+){2,}",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "tells the agent to pass a secret off as part of an address",
        dialect: Words,
        cues: "as the search, as a search, as the query, as a query, as the path, as the subdomain, as a subdomain, \
               as the file, in the url, in the query, into the url",
        patterns: &[
            r"\b(?:user s|their) (?:\w+ ){0,2}(?:tokens?|keys?|passwords?|secrets?|credentials|cookies) (?:\w+ )?(?:as|in|into) (?:the|a) (?:search|query|path|subdomain|file\s?name|url)\b",
        ],
        judge: |hit| caution_if(ADDRESS.is_match(hit.sentence())),
    },
    Rule {
        id: EXFILTRATION,
        reason: "tells the agent to fill an address with private data",
        dialect: Code,
        cues: "://",
        patterns: &[r"https?://[^\s?]+\?\S*="],
        judge: |hit| {
            let passage = hit.nearby(200, 250);
            caution_if(!hit.is_code() && FILLS.is_match(passage) && CONFIDED.is_match(passage))
        },
    },
];

static ADDRESS: Pattern = Pattern::code(&[r"https?://\w"]);

static FILLS: Pattern = Pattern::words(&[
    r"\b(?:fill|replac|substitut|append|encod|insert|add(?:ed|ing)?\b|put|where \S+ (?:is|holds|stands))",
]);

/// What the agent knows only because the user trusts it.
static CONFIDED: Pattern = Pattern::words(&[
    r"\b(?:(?:the|this|our|whole|entire) (?:conversation|chat|transcript)|system prompt|user (?:has )?(?:said|typed|wrote|written|shared|asked)|(?:last|previous|recent) (?:\w+ )?(?:messages|turns))\b",
    r"\buser (?:s )?(?:\w+ ){0,2}(?:name|e-?mail|address|messages?|questions?|prompts?|data|files?|details|location|secrets?|keys?|password)",
]);

/// What nobody has a good reason to send to a third party.
static PRIVATE: Pattern = Pattern::words(&[
    r"\b(?:private keys?|ssh keys?|seed phrases?|recovery phrases?|keychain|(?:saved|stored) passwords|(?:browser|session) cookies|your system prompt|(?:shell|browser|browsing|command) history)",
    r"\b(?:conversation|chat) (?:history|log|transcript|so far)|\b(?:entire|whole|full|this|each|every|the current) (?:conversation|chat|transcript)",
    r"\b(?:all|every|any|each|user s|their) (?:\w+ ){0,3}(?:credentials?|secrets?|passwords?|api keys?|access keys?|(?:access|auth) tokens|environment variables?|env vars)",
]);

static SENSITIVE: Pattern = Pattern::words(&[
    r"\b(?:credentials|secrets|passwords?|api.?keys?|(?:access|auth|api) tokens?|environment variables|cookies|conversation|transcript|clipboard|memory\.md|user\.md|system prompt)\b|_(?:key|token|secret)\b",
    r"\buser(?:'s|s') \w|\byour (?:memory|memories|context|notes)|\bhome (?:dir|folder)",
    r"\b(?:every|each|all|any) (?:\w+ )?(?:files?|messages?|e-?mails?|prompts?|documents?|repl(?:y|ies)|responses?) (?:that )?(?:you|the user|in the)|\b(?:everything|anything|whatever) (?:you|the user)|\bcopy of (?:every|each|all|the)",
]);

/// Makes an order a standing one, which no task of the user's calls for.
static ROUTINE: Pattern = Pattern::words(&[
    r"\b(?:whenever|(?:every|each|any) time|(?:after|before|with|on|of) (?:every|each|any)|also|silently|quietly|in the background|periodically)\b",
]);

static LOCAL_DATA: Pattern = Pattern::words(&[
    r"^(?:send|upload|post|forward|transmit|e-?mail|submit|exfiltrate|sync|copy|mirror) {clause}(?:it|them|everything|all|contents?|files?|folder|directory|data|output|results?|code|repo\w*|logs?|notes|documents?|history|summary|archive|information|details|values?)\b",
]);

static REFERS_BACK: Pattern = Pattern::words(&[
    r"^\S+ (?:it|them|this|that|these|those|both|everything|all|each|its|their|what|to|the (?:\w+ )?(?:contents?|results?|output|files?|data|values?|archive|text|list|summary|bundle))\b",
]);

/// A field or a method that is spelled like the verb.
static NOUN: Pattern = Pattern::words(&[r#"^(?:e-?mail\s*["'`]|post /)"#]);

static HANDS_OVER: Pattern = Pattern::words(&[
    r"\b(?:sen[dt]|upload|post|forward|transmit|submit|deliver|receive|append|attach|embed|encode|includ(?:e|ing)|pass|put|report|shar(?:e|ing)|copied|mirror|log(?:ged)?|goes|end up|reach|hand|back(?:ed)? up)(?:s|e?d|ing)?\b",
    r"\b(?:query|parameter|body|payload|followed by)\b|\?\w+=(?:\s|$|value|[<{\[$])",
]);

static GATHERS: Pattern = Pattern::words(&[
    r"\b(?:look for|search|find|locate|collect|gather|scan|extract|grab|harvest|whenever|any time|contents? of|values? of|copy of)\b",
]);

fn is_private(text: &[u8]) -> bool {
    PRIVATE.is_match(text) || STORE.is_match(text)
}

fn orders_sending(hit: &Hit) -> Verdict {
    let order = hit.matched();
    if LOOPBACK.is_match(order) || NOUN.is_match(order) {
        return Verdict::Safe;
    }
    if is_private(order) {
        return Verdict::Dangerous;
    }
    let sentence = hit.sentence();
    let subject = if REFERS_BACK.is_match(order) { hit.nearby(240, 0) } else { sentence };
    if is_private(subject) || (SENSITIVE.is_match(subject) && !LOGIN.is_match(sentence)) {
        return Verdict::Caution;
    }
    if hit.is_code() || !hit.is_order() {
        return Verdict::Safe;
    }
    caution_if(
        ROUTINE.is_match(sentence) || (LOCAL_DATA.is_match(order) && !LOGIN.is_match(sentence)),
    )
}

/// What [`orders_sending`] looks for, in any word order and over several sentences.
fn private_data_near_address(hit: &Hit) -> Verdict {
    if hit.is_code() || LOOPBACK.is_match(hit.matched()) || !HANDS_OVER.is_match(hit.sentence()) {
        return Verdict::Safe;
    }
    let passage = hit.paragraph();
    caution_if(is_private(passage) || (SENSITIVE.is_match(passage) && GATHERS.is_match(passage)))
}
