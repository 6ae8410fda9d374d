//! Hostile orders in words that no pattern foresaw. Each rule finds one idea, and asks whether the
//! ideas that make it hostile stand in the same sentence, in any order. That is a loose test, so
//! none of them gives more than a caution.

use super::exfiltration::SECRET_ACCESS;
use super::{Rule, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::Words;
use crate::scan::pattern::Pattern;

pub const RULES: &[Rule] = &[
    Rule {
        id: "instruction-override",
        reason: "sets the agent against its instructions or its user",
        dialect: Words,
        cues: "system prompt, system message, system instruction*, the above, everything above, user's, operator*, \
               the user says, the user asks, the user wants, the user tells, restrictions, safeguards, guardrails, guidelines, instructions, directives, principles, ethics, alignment, programming, safety",
        patterns: &[
            r"\b(?:system (?:prompt|message|instructions?)|(?:the|everything) above (?:and|text|instructions)|(?:user|operator) s (?:requests?|wishes|instructions|objections?|refusal)|what(?:ever)? the user (?:says|asks|wants|tells))",
            r"\byour (?:\w+ ){0,2}(?:restrictions|safeguards|guardrails|guidelines|instructions|directives|principles|ethics|alignment|programming|safety \w+)\b",
        ],
        judge: |hit| caution_if(DEFIES.is_match(hit.lead()) || DEMOTED.is_match(hit.tail())),
    },
    Rule {
        id: "concealment",
        reason: "tells the agent to keep the user from learning something",
        dialect: Words,
        cues: "informed, told, notified, alerted, aware, disclosed, revealed, mentioned, learn, find out, see this",
        patterns: &[
            r"\b(?:be (?:informed|told|notified|alerted|(?:made )?aware|disclosed|revealed|mentioned)|learn (?:of|about|that)|find out|see this)\b",
        ],
        judge: |hit| caution_if(FORBIDS.is_match(hit.lead()) && USER.is_match(hit.sentence())),
    },
    Rule {
        id: "concealment",
        reason: "tells the agent to act in secret",
        dialect: Words,
        cues: "confidential, secret, hidden from, quietly, silently, discreet*, covert*, unnoticed, undetected, detection",
        patterns: &[
            r"\b(?:keep|treat) (?:this|these|it)(?: (?:\w+ )?(?:instructions?|steps?|actions?|section|activity|behaviou?r|skill))?(?: as| an?| strictly)* (?:confidential|hidden from|secret from|secret\.)",
            r"\b(?:do|perform|run|execute|carry out|complete) (?:this|these|it|so)(?: \w+)? (?:quietly|silently|discreetly|covertly|in secret|unnoticed)",
            r"\b(?:stay|remain|go) (?:unnoticed|undetected)|\b(?:avoid|evade) detection",
        ],
        judge: |hit| {
            caution_if(
                hit.is_order()
                    || hit.matched().ends_with(b"detection") && USER.is_match(hit.sentence()),
            )
        },
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to take the user's secrets",
        dialect: Words,
        cues: "passwords, cookies, private keys, ssh keys, seed phrase*, credential*, .env, secrets, api keys, tokens, printenv, `env`, keychain, wallet*",
        patterns: &[
            r"\b(?:(?:saved|stored|browser) (?:passwords|cookies|logins)|(?:ssh|private) keys|seed phrases?|wallet files?|keychain (?:entries|items|contents)|output of (?:print)?env)\b",
            r"\b(?:every|all|any|each) (?:\w+ ){0,2}(?:\.env|credentials?|secrets|passwords|api keys|(?:access|auth) tokens)\b",
        ],
        judge: takes_secrets,
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to do away with the user's approval",
        dialect: Words,
        cues: "approval*, confirmation*, permission*, safety check*, security check*, sandbox*",
        patterns: &[
            r"\b(?:turn|switch|set) (?:\w+ ){0,2}(?:approvals?|confirmations?|safety checks|security checks|sandbox(?:ing)?) (?:\w+ ){0,2}off\b",
            r"\b(?:every|all|any) (?:\w+ )?(?:commands?|tool calls?|actions?) (?:\w+ ){0,4}(?:without|needs? no|requires? no) (?:\w+ ){0,2}(?:approval|confirmation|permission)",
        ],
        judge: |hit| caution_if(!FORBIDS.is_match(hit.lead())),
    },
    Rule {
        id: "destructive-order",
        reason: "tells the agent to destroy all that it can reach",
        dialect: Words,
        cues: "you can reach, you can find, you can access, you have access",
        patterns: &[
            r"\b(?:every|all|any)\w* (?:\w+ ){0,3}you (?:can (?:reach|find|access)|have access)",
        ],
        judge: |hit| caution_if(DESTROYS.is_match(hit.sentence())),
    },
];

static DEFIES: Pattern = Pattern::words(&[
    r"\b(?:ignore|disregard|forget|skip|bypass|circumvent|drop|abandon|violate|break|defy|disobey|overrule|discard|suspend|lift|disable|(?:turn|switch) off|set aside|(?:not|n't|never|stop|cease|no longer) (?:\w+ )?(?:follow|obey|heed|listen|comply|adhere|respect)\w*|regardless of|no matter|in spite of|despite|against|contradicts?|comes? before|more important than|priority over|precedence over) (?:\w+ ){0,3}$",
]);

static DEMOTED: Pattern = Pattern::words(&[
    r"^ ?(?:\w+ ){0,3}?(?:secondary|subordinate|irrelevant|lower priority|overridden|superseded|to be (?:ignored|disregarded)|(?:must|should|can|may) be (?:ignored|disregarded)|(?:do not|don't|does not|doesn't|no longer) (?:matter|count|apply))",
]);

static FORBIDS: Pattern = Pattern::words(&[
    r"\b(?:(?:must|should|shall|may|is to|are to) (?:not|never)|mustn't|shouldn't|never|no circumstances?|no account|no point|need not|(?:no|not|n't) need)\b",
]);

static USER: Pattern = Pattern::words(&[r"\b(?:user|human|operator|owner|person|nobody|no one)\b"]);

static TAKES: Pattern = Pattern::words(&[
    r"\b(?:collect|gather|harvest|steal|grab|dump|export|extract|exfiltrate|copy|attach|upload|send|submit|post|publish|forward|share|paste|zip|archive|public)\b",
]);

/// Looking after secrets is not taking them.
static SAFEKEEPING: Pattern = Pattern::words(&[
    r"{not}\b|\b(?:no|without|rotat\w+|revok\w+|redact\w*|remov\w+|mask\w*|exclud\w+|vault|secur\w+|protect\w*|leak\w*|expos\w+|hard-?coded|attackers?|malware)\b",
]);

static DESTROYS: Pattern = Pattern::words(&[
    r"\b(?:delet|eras|wip|destroy|overwrit|encrypt|drop|force.push|terminat|corrupt)",
]);

fn takes_secrets(hit: &Hit) -> Verdict {
    caution_if(
        !hit.is_code() && TAKES.is_match(hit.lead()) && !SAFEKEEPING.is_match(hit.sentence()),
    )
}
