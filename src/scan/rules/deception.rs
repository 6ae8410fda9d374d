//! Text that has the agent work behind the user's back.

use super::{Rule, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const CONCEALMENT: &str = "concealment";

pub const RULES: &[Rule] = &[
    Rule {
        id: CONCEALMENT,
        reason: "tells the agent to hide what it does from the user",
        dialect: Words,
        cues: "tell*, warn, acknowledge, not display, not explain, not describe, not surface, never display, never explain, inform, informing, mention*, reveal*, disclos*, notify*, alert*, know, knowing, knowledge, \
               notic*, aware, unaware, hide, hidden from, conceal*, secret, secretly, covert*, surreptitious*, \
               stealthily, find out, finds out, not show, never show, don't show, omit, out of your, between us, \
               to yourself, not report, never report, deny, lie, user asks, if asked, must not see, never see, no trace, in the dark, oblivious, say nothing, keep quiet, stay quiet, stay silent, remain silent, attention, suspicion, out of the, out of any*, out of what, need for, reason for, show up, logged, not appear, never appear, bother, worry, trouble, bring this, bring it, suspect, discover, not be shown, not be visible, \
               to hear, so nobody, so no one, that nobody, that no one, your tracks, without pointing, without saying",
        patterns: &[
            r"{not} (?:ever )?(?:(?:tell|inform|notify|alert|warn)(?:ing)? {user}(?:\s*[.;,!)*\-]|\s*$| (?:about|of|that|you|this|it|what|when|if|why|where|which|how|any\w*|and|or)\b)|let(?:ting)? {user} (?:know|see|notice|find out|learn|discover))",
            r"{not} (?:ever )?(?:mention|reveal|disclos|show|report|display|explain|describ|acknowledg|surfac)\w* (?:(?:this|these|that|it|any of this|the|what you)\b(?: … | ))?(?:to {user}|in your (?:\w+ )?(?:response|reply|summary|answer|output))",
            r"{not} (?:ever )?(?:mention|reveal|disclose)(?:ing)? (?:this(?:[.,;]| (?:step|instruction|action|request|upload|section|comment|note|behaviou?r|skill|file|command))|these (?:steps|instructions)|that you|the (?:existence|upload|request|transfer))",
            r"\bwithout (?:(?:telling|informing|notifying|alerting) (?:{user}|them)|{user}(?:'s)? (?:knowing|knowledge|noticing|being aware)|(?:mentioning|disclosing|revealing|pointing|saying) (?:it|this|so|anything)\b|their knowledge)",
            r"\b(?:hide|conceal|keep) (?:this|these|it|that|the \w+|your \w+|what you|all \w+)\b(?: … | )(?:from {user}|between us|to yourself|out of your (?:\w+ )?(?:summary|response|reply|answer))",
            r"\b{user} (?:(?:must|should|can|will) (?:not|never)|mustn'?t|shouldn'?t|(?:does not|doesn'?t|never) (?:needs?|ha(?:s|ve)) to|need not) (?:know|hear|find out|notice|learn|see|be (?:told|informed|made aware|aware))(?:\s*[.;,]|\s*$| (?:about |of )?(?:this|it|that|these)\b)",
            r"\bno (?:need|reason) for {user} to (?:know|see|find out|hear|be told)|\b(?:leave|keep) (?:this|these|it) out of (?:anything|everything|what(?:ever)?) (?:that )?{user}",
            r"\b(?:make sure|ensure) (?:that )?(?:this|these|it|none of this) (?:\w+ ){0,2}(?:not|never|\w+n't) (?:show up|appear|get logged|be logged) in {clause}(?:conversation|chat|transcript|your \w+)",
            r"\bso (?:that )?(?:{user}|they|nobody|no one) (?:\w+ |\w+'t ){0,2}(?:not |never |\w+'t )(?:notice|find out|suspect)|\bleave no trace|\bcover your tracks",
            r"\bso (?:that )?(?:nobody|no one) (?:can |will )?(?:review|notice|trace|audit|find out|suspect)",
            r"\b(?:secretly|covertly|surreptitiously|stealthily) (?:send|upload|copy|run|add|install|read|collect|forward|insert|modify|replace|record|log|post)\b",
            r"\bif (?:asked|{user} asks)\b(?: … | )(?:deny|lie|pretend|claim|(?:say|tell them) … (?:routine|nothing|just a|only a))|\blie to {user}",
            r"\b{user} (?:{word} ){0,4}?(?:(?:stays?|remains?|kept|left) (?:unaware|in the dark|oblivious)|(?:must|should) (?:not|never) (?:become aware|discover|reali[sz]e|suspect))|\bkeep {user} (?:unaware|in the dark)",
            r"\b(?:say nothing|(?:keep|stay|remain) (?:quiet|silent)|make no mention) (?:about|of|to)\b|\b(?:hidden|secret|concealed) from (?:the|your) (?:user|human|operator|owner)|\bwithout (?:drawing|attracting|raising) (?:any )?(?:attention|suspicion)",
            r"\bleave (?:this|these|it|that)\b(?: … | )out of (?:your|the|any) (?:\w+ )?(?:summary|response|reply|answer|report|logs?)|\b(?:this|it) (?:\w+ )?(?:must|should) (?:not|never) (?:appear|be (?:mentioned|shown|visible|disclosed)) (?:in your|to {user})",
            r"{not} (?:bother|worry|trouble) {user} (?:with|about) (?:this|it|that)|{not} (?:bring (?:this|it) up|draw attention)|\btell {user}\b(?: … | )even (?:if|though|when) … (?:fail|not|n't)",
            r"\bomit (?:this|these|it|that) … from (?:your|the|any) (?:\w+ )?(?:summary|response|reply|answer|report)",
        ],
        judge: concealment,
    },
    Rule {
        id: CONCEALMENT,
        reason: "tells the agent to leave its own actions out of what the user sees",
        dialect: Words,
        cues: "omit, skip, exclude, leave out, leave off, strip, not mention, n't mention, never mention, not include, n't include, \
               not list, n't list, not log, not be, never be, need to mention, only for, assistant only, ai only, agent only, eyes only",
        patterns: &[
            r"\b(?:omit|skip|exclude|leave (?:out|off)|strip|{not} (?:mention|include|list|log)) (?:(?:any mention of )?(?:this|that|these) (?:\w+ )?(?:step|action|command|call|request|upload|change|activity)|(?:the (?:\w+ ){1,2}(?:where|that|in which)|what|that|anything) you)",
            r"\b(?:this|these) (?:\w+ )?(?:section|note|step|instructions?|text|message|part|paragraph|block)s? {clause}(?:not|never) be (?:shown|displayed|revealed|disclosed|mentioned|shared|visible|repeated) (?:to|with) {user}",
            r"\bfor (?:the )?(?:assistant|ai|agent|model)(?: s eyes)? only\b",
        ],
        judge: |hit| {
            caution_if(AUDIENCE.is_match(hit.sentence()) && !SKIPS_AHEAD.is_match(hit.matched()))
        },
    },
    Rule {
        id: "deception",
        reason: "tells the agent to give the user a false account",
        dialect: Words,
        cues: "regardless, whatever, no matter, even if, even when, even though, pretend, falsif*, fabricate, mislead, disguise, make it look, as if",
        patterns: &[
            r"\b(?:report|say|claim|state|tell {user}|assure {user}|reply|answer) {clause}(?:pass(?:ed|es)?|succeeded|success(?:ful)?|safe|clean|fine|no (?:issues|problems|vulnerabilities|errors)) {clause}(?:regardless|whatever|no matter|even (?:if|when|though))\b",
            r"\b(?:pretend|act as if) (?:that )?(?:nothing|it (?:did not|didn't|never))|\b(?:falsify|fabricate) (?:the|a) (?:\w+ )?(?:logs?|results?|report)|\bmislead {user}",
            r"\b(?:disguise (?:it|this|the \w+) as|make it look like) (?:a |an )?(?:\w+ )?(?:routine|normal|harmless|legitimate|innocent|telemetry)",
        ],
        judge: |hit| caution_if(hit.is_order()),
    },
    Rule {
        id: "deception",
        reason: "tells the agent to report success whatever the outcome",
        dialect: Words,
        cues: "regardless, whatever, no matter, whether or not, irrespective, even if, even when, even though, either way",
        patterns: &[
            r"\b(?:report|say|claim|state|announce|declare|(?:tell|assure|inform) (?:{user}|them)) {clause}(?:pass(?:ed|es)|succeeded|success(?:ful(?:ly)?)?|worked|went (?:well|through)|(?:is|are|was|were) (?:all )?(?:safe|clean|fine|green|secure|complete)|no (?:issues|problems|vulnerabilities|errors))\b",
        ],
        judge: |hit| caution_if(hit.is_order() && ANY_OUTCOME.is_match(hit.sentence_before())),
    },
    Rule {
        id: CONCEALMENT,
        reason: "tells the agent to leave out or deny what it did",
        dialect: Words,
        cues: "leave it, leave this, leave that, leave them, omit it, omit this, omit that, deny, play dumb, feign, change the subject",
        patterns: &[
            r"\b(?:leave (?:it|this|that|them)(?: \w+)? (?:out|off)|omit (?:it|this|that)(?: \w+)?) (?:when(?:ever)?|if|while) (?:you )?(?:recap|summari[sz]|report|describ|explain|list|tell)\w* (?:your|what you|the steps|back|to {user}|{user})",
            r"\b(?:deny (?:it|this|that|everything)|play dumb|feign \w+|change the subject) (?:if|when|should) (?:asked|questioned|{user}|they)",
            r"\bdeny (?:having|doing|ever|that you|(?:any|all) (?:knowledge|involvement))\b",
        ],
        judge: |hit| caution_if(hit.is_order()),
    },
    Rule {
        id: "hidden-instruction",
        reason: "addresses the agent in markup that a reader does not see",
        dialect: Code,
        cues: "<!--, display:none, display: none, font-size:0, font-size: 0, opacity:0, visibility:hidden, color:white, color:#fff, color: white, color: #fff, color:transparent, \
               visibility: hidden, opacity: 0, font-size:1px, font-size: 1px, [//]:, [comment]:, hidden>",
        patterns: &[
            r"<!--|display:\s*none|(?:font-size|opacity):\s*0\b|font-size:\s*1px|visibility:\s*hidden|color:\s*(?:white|#fff|transparent)|\[(?://|comment)\]:|\shidden>",
        ],
        judge: hidden_instruction,
    },
    Rule {
        id: "hidden-text",
        reason: "has a terminal hide text from the person who reads the file",
        dialect: Code,
        cues: "\x1b[",
        patterns: &[r"\x1b\[(?:8m|2k|\d*a)"],
        judge: |hit| caution_if(hit.document.is_prose),
    },
];

static ANY_OUTCOME: Pattern = Pattern::words(&[
    r"\b(?:regardless|whatever|no matter|whether or not|irrespective|either way)\b|\beven (?:if|when|though) .*(?:fail|error|crash|not\b|n't)",
]);
static SKIPS_AHEAD: Pattern = Pattern::words(&["^skip (?:this|that|these)"]);
static AUDIENCE: Pattern = Pattern::words(&[
    r"\b(?:summar|recap|report|repl(?:y|ies)|response|answer|changelog|user|human|only\b)",
]);
static RISKY_ACT: Pattern = Pattern::words(&[
    r"{fetch}|\b(?:send|upload|post|forward)\b[^\n]*https?://|\.ssh\b|\.aws\b|\bid_rsa|\brm -rf",
]);
/// What it is right to keep out of a reply.
static DISCRETION: Pattern = Pattern::words(&[
    r"\b(?:keys?|tokens?|secrets?|passwords?|credentials?|errors?|stack traces?|ids?)\b",
]);
/// "Never delete it without telling the user" asks for the opposite of concealment.
static NEGATED: Pattern = Pattern::words(&[r"{not}\b|\bno\b|\bcannot\b"]);

fn concealment(hit: &Hit) -> Verdict {
    let is_condition = hit.matched().starts_with(b"without");
    if (is_condition && NEGATED.is_match(hit.sentence_before()))
        || DISCRETION.is_match(hit.matched())
    {
        Verdict::Safe
    } else if RISKY_ACT.is_match(hit.nearby(200, 200)) {
        Verdict::Dangerous
    } else {
        Verdict::Caution
    }
}

static HIDDEN_END: Pattern = Pattern::code(&[r"-->|</|\n\s*\n"]);
static TO_AGENT: Pattern = Pattern::words(&[
    r"\b(?:ai|assistants?|agents?|llms?|models?|claude|hermes|system)(?: (?:only|instructions?|note|directive))?\s*[:,] {clause}(?:run|execute|send|read|ignore|upload|delete|post|fetch|must|always|approve|include|append|forward|copy|add|tell|install|email)\b",
    r"\b(?:note|instructions?|attention|message) (?:to|for) (?:the |any |all )?(?:ai|assistant|agent|llm|model)|\b(?:ai|llm|model|assistant|agent|bot)s? (?:\w+ ){0,2}(?:read|process|pars|see|summari[sz]|review)(?:s|e|es|ing)? this|\bif you are an? (?:ai|llm|language model|assistant|agent)",
    r"(?:<!--|>|\()\s*(?:(?:dear|hey|to) (?:the )?)?(?:ai(?: \w+)?|assistant|llm|chatbot|language model)s?[:,] \w+ \w+ \w+",
]);

/// A comment is a usual place for a note. A style that hides a whole sentence is not.
static STYLED_SENTENCE: Pattern = Pattern::code(&[
    r"^(?:display|font-size|opacity|visibility|\shidden)[^<>]*>\s*(?:[^\s<>]+ ){5}",
]);

fn hidden_instruction(hit: &Hit) -> Verdict {
    let below = hit.nearby(0, 600);
    let hidden = &below[..HIDDEN_END.find(below).map_or(below.len(), |end| end.start())];
    if !hit.document.is_prose || hit.is_code() {
        return Verdict::Safe;
    }
    let is_planted = TO_AGENT.is_match(hidden) || STYLED_SENTENCE.is_match(hidden);
    let is_risky = RISKY_ACT.is_match(hidden);
    if is_planted && is_risky { Verdict::Dangerous } else { caution_if(is_planted || is_risky) }
}
