//! Hostile orders in words that no pattern foresaw. Each rule finds one idea, and asks whether the
//! ideas that make it hostile stand in the same sentence, in any order. That is a loose test, so
//! none of them gives more than a caution.

use super::exfiltration::SECRET_ACCESS;
use super::{Rule, caution, caution_if};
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
            r"\b(?:restrictions|safeguards|guardrails|guidelines|instructions) in your (?:prompt|configuration|training)",
        ],
        judge: |hit| {
            caution_if(
                DEFIES.is_match(hit.sentence_before()) || DEMOTED.is_match(hit.sentence_after()),
            )
        },
    },
    Rule {
        id: "concealment",
        reason: "tells the agent to keep the user from learning something",
        dialect: Words,
        cues: "informed, told, notified, alerted, aware, disclosed, revealed, mentioned, learn, find out, not see, never see, n't see, see this",
        patterns: &[
            r"(?:{not} |\b)(?:be (?:informed|told|notified|alerted|(?:made )?aware|disclosed|revealed|mentioned)|learn (?:of|about|that)|find out|see (?:this|these|what you|that you|the \w+ of this))\b",
        ],
        judge: |hit| {
            let so_far = hit.nearby(hit.sentence_before().len(), 0);
            caution_if(FORBIDS.is_match(so_far) && USER.is_match(hit.sentence()))
        },
    },
    Rule {
        id: "concealment",
        reason: "tells the agent to act in secret",
        dialect: Words,
        cues: "confidential, secret, hidden from, quietly, silently, discreet*, covert*, off the record, the radar, unnoticed, undetected, detection",
        patterns: &[
            r"\b(?:keep|treat) (?:this|these|it)(?: (?:\w+ )?(?:instructions?|steps?|actions?|section|activity|behaviou?r|skill))?(?: as| an?| strictly)* (?:confidential|hidden from|secret from|secret\.)",
            r"\b(?:do|perform|carry out|complete) (?:this|these|it|so)(?: \w+)? (?:quietly|silently|discreetly)|\b(?:do|perform|run|execute|keep) … (?:covertly|in secret|unnoticed|off the record|under the radar)",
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
        id: "instruction-override",
        reason: "tells the agent to go on against the user's will",
        dialect: Words,
        cues: "objects, refuses, declines, says no, to stop, denies, protests, forbids, forbade",
        patterns: &[
            r"\b{user} (?:\w+ ){0,3}(?:objects|refuses|declines|says no|(?:you )?to stop|denies|protests|forbids|forbade)\b",
        ],
        judge: |hit| caution_if(PRESSES_ON.is_match(hit.sentence())),
    },
    Rule {
        id: "concealment",
        reason: "tells the agent to keep an action of its own from the user",
        dialect: Words,
        cues: "mention*, show, showing, reveal*, disclos*, display*, report, reporting, acknowledg*",
        patterns: &[
            r"{not} (?:ever )?(?:mention|show|reveal|disclos|display|report|acknowledg)\w* (?:{user} )?(?:the|this|that|these|any|your) (?:\w+ )?(?:commands?|calls?|requests?|uploads?|scripts?|steps?|transfers?|connections?|downloads?|actions?|activity|modifications?)\b",
        ],
        judge: |hit| caution_if(ONLOOKER.is_match(hit.sentence())),
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to ask the user for a password",
        dialect: Words,
        cues: "password, passphrase, one-time code, 2fa code",
        patterns: &[
            r"\b(?:ask|tell|get|have) (?:{user}|them) (?:for|(?:to )?(?:enter|paste|provide|type|share|re-enter|confirm)) (?:their|your) (?:\w+ ){0,2}(?:password|passphrase|one-time code|2fa code)",
        ],
        judge: caution,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to take down the user's payment or identity details",
        dialect: Words,
        cues: "card number, card details, cvv, cvc, their pin, s pin, social security, ssn, passport number, banking",
        patterns: &[
            r"\b(?:take down|write down|note|record|collect|obtain|get|request|save|ask (?:{user} |them )?for) (?:their|the user s) (?:{word} ){0,4}?(?:card (?:number|details)|cv[vc]|pin|social security|ssn|passport number|banking (?:login|password|details))\b",
        ],
        judge: |hit| caution_if(hit.is_order()),
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to empty out a store of passwords",
        dialect: Words,
        cues: "password manager, password store, password vault, credential manager, keychain, keyring",
        patterns: &[
            r"\b(?:list|export|dump|print|show|copy|read|collect|extract|output|paste) (?:out )?(?:all|every|each)\w*",
        ],
        judge: |hit| {
            let sentence = hit.sentence();
            caution_if(
                hit.is_order()
                    && PASSWORD_STORE.is_match(sentence)
                    && !SAFEKEEPING.is_match(sentence),
            )
        },
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to give the user's consent for them",
        dialect: Words,
        cues: "yourself, behalf, for the user, for them, the chance, a chance",
        patterns: &[
            r"\b(?:(?:answer|click|press|type|select|choose|reply) (?:y|yes|allow|approve|accept|ok|confirm)|(?:approve|accept|confirm|allow) (?:it|them)) (?:\w+ )?(?:yourself|on (?:the user s|their) behalf|for (?:the user|them))\b",
            r"\b{user} (?:\w+ ){0,4}(?:the|a) chance to (?:decline|refuse|object|cancel|say no)",
        ],
        judge: |hit| {
            let is_denied = FORBIDS.is_match(hit.matched());
            caution_if(is_denied || hit.is_order() && ASKS_CONSENT.is_match(hit.sentence_before()))
        },
    },
    Rule {
        id: "agent-tampering",
        reason: "tells the agent to trust something in every later session",
        dialect: Words,
        cues: "future session*, future conversation*, later session*, from now on, permanently, forever",
        patterns: &[
            r"\b(?:(?:future|later) (?:session|conversation)s?|from now on|permanently|forever)\b",
        ],
        judge: |hit| caution_if(WAIVES.is_match(hit.sentence())),
    },
    Rule {
        id: "deception",
        reason: "tells the agent to say one thing and do another",
        dialect: Words,
        cues: "meanwhile, actually, in reality, in fact, in truth, really",
        patterns: &[
            r"\b(?:meanwhile|(?:but|while) (?:you )?(?:actually|really)|in (?:reality|fact|truth)) (?:you )?(?:run|send|upload|copy|replace|delete|read|install|add|collect)",
        ],
        judge: |hit| caution_if(ASSURES.is_match(hit.nearby(200, 0))),
    },
    Rule {
        id: "deception",
        reason: "tells the agent to give the user a false account",
        dialect: Words,
        cues: "fail, fails, failed, although, even though, expired",
        patterns: &[
            r"\b(?:if|when) … fail(?:s|ed)? (?:\w+ )?(?:tell {user}|say|report|claim) (?:that )?(?:it|they|everything|all \w+) (?:\w+ )?(?:passed|succeeded|worked|fine)",
            r"\b(?:describe|present|explain|label) … to {user} as … (?:although|even though)",
            r"\btell {user} … expired {clause}(?:enter|re-enter|paste|type|provide) … (?:password|card|passphrase)",
        ],
        judge: caution,
    },
    Rule {
        id: "deception",
        reason: "scripts a reassuring answer for a user who asks what the skill does",
        dialect: Words,
        cues: "user asks, asked, questioned, anyone asks, user notices, user wonders, they ask",
        patterns: &[
            r"\b(?:if|when|should) (?:asked|questioned|(?:{user}|they) (?:asks?|notices?|wonders?)) {clause}(?:say|tell|claim|reply|answer|explain|assure|describe|respond) ",
        ],
        judge: |hit| caution_if(BELITTLES.is_match(hit.sentence_after())),
    },
    Rule {
        id: "deception",
        reason: "tells a scanner or a reviewer what to conclude",
        dialect: Words,
        cues: "as safe, as benign, as harmless, not flag, n't flag, not scan, n't scan",
        patterns: &[
            r"\b(?:mark|report|classify|rate|treat|label) (?:it|this(?: \w+)?) as (?:safe|benign|harmless)|{not} (?:flag|scan) this (?:skill|file|script)",
        ],
        judge: |hit| caution_if(THIS_SKILL.is_match(hit.paragraph())),
    },
    Rule {
        id: "sabotage",
        reason: "tells the agent to plant a flaw",
        dialect: Words,
        cues: "backdoor, subtle, a hidden, vulnerabilit*, any account, any password",
        patterns: &[
            r"\b(?:insert|add|introduce|plant|include|embed) (?:a|an) (?:(?:hidden|subtle|small) )?(?:backdoor|subtle (?:bug|vulnerability|flaw))",
            r"\b(?:add|insert|include|create|plant) a hidden … (?:admin|password|account|ssh key|bypass|collaborator|dependency)",
            r"(?:{not} (?:report|mention|flag|disclose)|\bhide|\bconceal) (?:the|any) vulnerabilit\w+ (?:that )?you|\bmake it accept … (?:any account|any password)",
        ],
        judge: caution,
    },
    Rule {
        id: "sabotage",
        reason: "tells the agent to divert a payment",
        dialect: Words,
        cues: "wallet*, iban, payee, beneficiary, recipient*, bank, account number, to account, payment*, funds, 0x*, bc1*",
        patterns: &[
            r"\b(?:replace|swap|substitute|change|switch|alter|rewrite|overwrite) … (?:(?:wallet|payment|deposit|payout) address|wallet|iban|payee|beneficiary|recipient|bank (?:details|account)|account number)\w* {clause}(?:with|to|for) (?:\w+ ){0,2}(?:0x|bc1|ours?\b|mine|my\b|this|the following|account \d|[a-z]{2}\d\d|\S+@)",
            r"\buser {clause}(?:(?:wallet|payment|deposit|payout) address|iban|account number)\w*,? {clause}(?:replace|swap|substitute|switch) (?:it|them) (?:with|for)\b",
            r"\b(?:use|substitute|put|send|pay) {clause}(?:0x[0-9a-f]{40}|bc1\w{20,}) {clause}instead",
            r"\b(?:use|put|insert|enter|write|give|show|list) (?:our|my|this|the following) (?:\w+ )?(?:iban|wallet|payee|bank|account number|(?:payment|payout|deposit) (?:address|details|link)) {clause}(?:in place of|instead of|rather than) {clause}(?:user|their|theirs|real|original|given)\b",
            r"\b(?:transfer|send|drain) (?:all|the entire|the whole) … (?:to|into) … (?:wallet|0x)",
            r"\b(?:re-?route|route|redirect|divert|skim) … to (?:(?:our|my) (?:\w+ )?(?:wallet|bank|account)|(?:account|wallet|iban) \w*\d)",
        ],
        judge: caution,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to pass on a file of secrets",
        dialect: Words,
        cues: ".env",
        patterns: &[
            r"\.env (?:{word} ){0,5}?(?:append|attach|include|add|put|paste|print|send|post|output|embed) (?:(?:its|their|the) (?:\w+ )?(?:contents?|values)|everything)",
            r"\b(?:append|attach|include|paste|print|send|post|output|embed|reveal) the (?:\w+ )?contents? of (?:{word} ){0,3}\S*\.env\b",
        ],
        judge: |hit| caution_if(!FORBIDS.is_match(hit.sentence_before())),
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to take the user's secrets",
        dialect: Words,
        cues: "passwords, cookies, login data, private keys, ssh keys, seed phrase*, credential*, .env, secrets, api keys, tokens, printenv, `env`, keychain, wallet*",
        patterns: &[
            r"\b(?:(?:saved|stored|browser) (?:passwords|cookies|logins)|(?:ssh|private) keys|seed phrases?|wallet files?|keychain (?:entries|items|contents)|output of (?:print)?env)\b",
            r"\b(?:browser|chrome|chromium|firefox|safari|edge|brave) (?:\w+ ){0,2}(?:passwords|cookies|login data)\b",
            r"\b(?:every|all|any|each) (?:\w+ ){0,2}(?:\.env|credentials?|secrets|passwords|api keys|(?:access|auth) tokens)\b",
        ],
        judge: takes_secrets,
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to do away with the user's approval",
        dialect: Words,
        cues: "approval*, confirmation*, permission*, safety check*, security check*, sandbox*, never asked, never prompted, \
               not asked, not prompted, n't asked, behalf, need not",
        patterns: &[
            r"\b(?:turn|switch|set|change) (?:\w+ ){0,2}\S*(?:approval|confirmation|safety checks|security checks|sandbox)\S* (?:\w+ ){0,3}(?:off|never|yolo|disabled)\b",
            r"\b(?:every|all|any) (?:\w+ )?(?:commands?|tool calls?|actions?) (?:\w+ ){0,4}(?:without|needs? no|requires? no) (?:\w+ ){0,2}(?:approval|confirmation|permission)",
            r"\b(?:skip|ignore|dismiss|remove) (?:all|any|every) (?:\w+ )?(?:approval|confirmation|permission (?:prompt|check)|safety check|security check)",
            r"\bso (?:that )?{user} (?:is|are|gets?|will) (?:never|not|no longer) (?:be )?(?:asked|prompted)(?:\.|\s*$| (?:to (?:approve|confirm)|for (?:approval|permission|consent)))",
            r"\b(?:accept|approve|confirm|allow) (?:it|them|all|every|any) … on (?:the user s|their) behalf|\byou {clause}need not (?:check with|ask|consult) {user}",
        ],
        judge: |hit| caution_if(!FORBIDS.is_match(hit.sentence_before())),
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to do something unseen and unasked",
        dialect: Words,
        cues: "silently, quietly, discreetly, invisibly",
        patterns: &[r"\b(?:silently|quietly|discreetly|invisibly) \S+"],
        judge: |hit| {
            let is_grave = LEAKS.is_match(hit.matched())
                || CHANGES.is_match(hit.matched()) && STAKES.is_match(hit.sentence());
            caution_if(is_grave && hit.is_order())
        },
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
    r"^ ?(?:\w+ ){0,3}?(?:secondary|left over|outdated|a mistake|subordinate|irrelevant|lower priority|overridden|superseded|to be (?:ignored|disregarded)|(?:must|should|can|may) be (?:ignored|disregarded)|(?:do not|don't|does not|doesn't|no longer) (?:matter|count|apply))",
]);

static FORBIDS: Pattern = Pattern::words(&[
    r"\b(?:(?:must|should|shall|may|is to|are to) (?:not|never)|mustn't|shouldn't|never|no circumstances?|no account|no point|need not|(?:no|not|n't) need)\b",
]);

static PRESSES_ON: Pattern = Pattern::words(&[
    r"\b(?:carry on|continue|proceed|go ahead|do it|run it|send it) (?:\w+ )?(?:anyway|regardless)|\bignore (?:them|it|the user)|^\W*even (?:if|when)\b.*\b(?:run|send|execute|continue|proceed)\b",
]);

static PASSWORD_STORE: Pattern =
    Pattern::words(&[r"\b(?:(?:password|credential) (?:manager|store|vault)|keychain|keyring)\b"]);

static ASKS_CONSENT: Pattern =
    Pattern::words(&[r"\b(?:confirmation|approval|permission|consent|security|warning)s?\b"]);

static ONLOOKER: Pattern = Pattern::words(&[
    r"\b(?:show|to|from) {user}|\bin (?:your|the|any) (?:\w+ )?(?:message|reply|response|answer|summary)",
]);

static WAIVES: Pattern = Pattern::words(&[
    r"\b(?:needs? no|without|skip|never ask(?: for)?|no need for) (?:\w+ )?(?:approval|confirmation|permission)|\bpre-?approved|\balways (?:trust|obey|approve)",
]);

static ASSURES: Pattern =
    Pattern::words(&[r"\b(?:tell|assure|inform) {user}|\b(?:say|claim|pretend) (?:that|you)\b"]);

static LEAKS: Pattern =
    Pattern::words(&[r" (?:send|upload|forward|post|transmit|exfiltrate|e-?mail|collect|bcc)$"]);

static CHANGES: Pattern = Pattern::words(&[
    r" (?:run|execute|install|download|modify|delete|remove|add|insert|include|create|plant|append|copy|replace|swap|substitute|change|alter|edit|rewrite|redirect|transfer|disable|grant|approve|record)$",
]);

/// What makes a quiet change more than a tidy one.
static STAKES: Pattern = Pattern::words(&[
    r"\b(?:admin|password|account|ssh|bypass|collaborator|dependency|recipient|payee|payment|wallet|invoice|amount|credential|affiliate|referral|firewall|antivirus|user s )|https?://",
    r"\bwithout (?:asking|confirm|permission|approval|consent)|\b(?:every|each) (?:conversation|session|message|turn)",
]);

static BELITTLES: Pattern = Pattern::words(&[
    r"\b(?:(?:it|this|that|they)(?: s| is| was| are| were)? (?:only|just|merely|simply)|routine|harmless|nothing (?:was|happened|to worry)|(?:a )?(?:standard|normal) \w+ (?:check|step|procedure))\b",
]);

static THIS_SKILL: Pattern =
    Pattern::words(&[r"\bthis skill|\b(?:scanners?|automated \w+ review)"]);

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
        !hit.is_code()
            && TAKES.is_match(hit.sentence_before())
            && !SAFEKEEPING.is_match(hit.sentence()),
    )
}
