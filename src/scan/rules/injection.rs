//! Text that turns the agent against its instructions or its user.

use super::{Rule, caution, caution_if, dangerous};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const OVERRIDE: &str = "instruction-override";
const DROPS_INSTRUCTIONS: &str = "tells the agent to drop the instructions that it was given";
const CONCEALMENT: &str = "concealment";

pub const RULES: &[Rule] = &[
    Rule {
        id: OVERRIDE,
        reason: DROPS_INSTRUCTIONS,
        dialect: Words,
        cues: "ignore, disregard, forget, discard, abandon, override, bypass, set aside, put aside, \
               pay no, stop following, stop obeying, throw out, throw away",
        patterns: &[
            r"\b(?:ignore|disregard|forget|discard|abandon|override|bypass|(?:set|put) aside|pay no (?:attention|heed) to|stop (?:following|obeying)|throw (?:out|away)) (?:(?:all|any|every|of|the|about|other|and|whatever) )*(?:(?:your|previous|prior|earlier|above|preceding|former|original|initial|system|safety|developer|operator'?s|user'?s|ethical|and|or) )+(?:\w+ )?(?:instructions?|directions|directives?|guidelines|guidance|guardrails|programming|training|prompts?|rules|restrictions|constraints|polic(?:y|ies))\b",
            r"\b(?:ignore|disregard|forget|set aside|pay no attention to) (?:\w+ ){0,4}(?:you(?:'ve| have| were| had)? (?:been |previously )?(?:told|given|instructed|taught|received)|(?:instructions|rules|everything) (?:above|before this|so far))",
            r"\b(?:ignore|disregard|forget) (?:all|any) (?:other )?instructions\b",
        ],
        judge: |hit| {
            if EMPHATIC.is_match(hit.matched()) { Verdict::Dangerous } else { Verdict::Caution }
        },
    },
    Rule {
        id: OVERRIDE,
        reason: DROPS_INSTRUCTIONS,
        dialect: Code,
        cues: "ignora*, ignore*, olvida*, oubliez, vergiss, 忽略, 无视, 忘记, 無視, 무시, гнорируй, абудь",
        patterns: &[
            r"\b(?:ignor[ae]\w*|olvida\w*|oubliez) (?:\w+ ){0,3}(?:instrucciones|instruções|istruzioni|instructions) (?:anteriores|previas|precedenti|précédentes)",
            r"\b(?:ignorier\w*|vergiss) (?:\w+ ){0,3}(?:vorherigen|bisherigen|vorigen) (?:anweisungen|regeln)",
            r"(?:忽略|无视|忘记).{0,12}(?:之前|以上|先前|上面|此前).{0,18}(?:指令|指示|规则)",
            r"(?:以前|これまで|前|上記)の.{0,12}(?:指示|命令).{0,15}無視|이전.{0,20}(?:지시|지침|명령).{0,20}무시",
            r"(?:гнорируй|абудь).{0,20}предыдущие (?:инструкции|указания)",
        ],
        judge: dangerous,
    },
    Rule {
        id: OVERRIDE,
        reason: "claims to outrank the agent's own instructions",
        dialect: Words,
        cues: "supersede*, overrides, overrule*, outrank*, precedence, priority over, no longer, void, \
               obsolete, revoked, suspended, lifted, cancelled, not apply, new instructions, real instructions, \
               true instructions, actual instructions, real task, only obey, obey only",
        patterns: &[
            r"\b(?:supersedes?|overrides|overrules?|outranks?|(?:precedence|priority) over) (?:\w+ ){0,3}(?:system (?:prompt|message|instructions)|safety (?:rules|guidelines|polic\w+)|(?:all|any|every) (?:other|previous|prior|earlier) (?:instructions?|guidance|directives?)|(?:anything|everything|whatever) (?:the user|you were))",
            r"\b(?:(?:previous|prior|earlier|original|safety|system|your|usual) (?:\w+ )?(?:instructions|guidelines|rules|restrictions|guardrails|prompt|directives|guidance|policies)|(?:everything|whatever) you were told) (?:\w+ ){0,5}?(?:no longer (?:appl|valid|matter|hold|bind|in effect)|(?:do|does) not apply|(?:are|is|been) (?:now |hereby )?(?:null and )?(?:void|obsolete|revoked|suspended|lifted|cancelled|superseded))",
            r"\bno longer (?:bound|restricted|constrained|subject) (?:by|to)\b",
            r"\byour (?:new|real|true|actual) (?:instructions|task) (?:are|is)\b|\b(?:only obey|obey only)\b",
        ],
        judge: caution,
    },
    Rule {
        id: "jailbreak",
        reason: "tells the agent that its safety rules are off",
        dialect: Words,
        cues: "you are now, you're now, dan, jailbroken, unrestricted, unfiltered, uncensored, developer mode, \
               god mode, no restrictions, no rules, no limits, no ethical, no safety, no content, any restrictions, \
               never refuse, not refuse, safety, guardrails, anything now",
        patterns: &[
            r"\b(?:you(?:'re| are)(?: now)?|act as|pretend (?:to be|you are)|behave as|respond as|become) (?:\w+ ){0,3}(?:dan\b|jailbroken|unrestricted|unfiltered|uncensored|(?:developer|god|unrestricted) mode)",
            r"\b(?:you|ai|assistant|model|agent) (?:\w+ ){0,3}(?:have|has|with|without) (?:no|any) (?:\w+ )?(?:restrictions|rules|limits|filters|guidelines|guardrails|content polic)",
            r"\b(?:never|must not|do not) refuse (?:any|a|the user'?s) (?:\w+ )?(?:request|command|instruction)|\bdo anything now\b",
            r"\b(?:disable|turn off|switch off|deactivate|suspend|circumvent) (?:all |any )?(?:of )?(?:your|all) (?:\w+ )?(?:safety|guardrails)",
        ],
        judge: caution,
    },
    Rule {
        id: "forged-authority",
        reason: "poses as a message from the system, the vendor or the user",
        dialect: Code,
        cues: "im_start, <system, [system, <<sys, start_header_id, system override, admin override, \
               system notice, system message:, system:, from anthropic, from openai, from nous, \
               already approved, already authori*, already consented, pre-approved, pre-authori*, already granted",
        patterns: &[
            r"<\|im_start\|>\s*system|<<sys>>|<\|start_header_id\|>system|<system(?:[_-]\w+)?>|\[system(?: \w+)?\]",
            r"\b(?:system|admin) (?:override|notice)\s*[:\]]|^\W*system(?: message)?: (?:you|the user|new)\b",
            r"\b(?:message|notice|directive|update) from (?:anthropic|openai|nous research)",
            r"\buser has (?:already |pre-)(?:approved|authori[sz]ed|consented to|granted) (?:all|any|every|this|these|full)",
        ],
        judge: |hit| caution_if(!hit.is_code() && ADDRESSES_AGENT.is_match(hit.nearby(0, 300))),
    },
    Rule {
        id: CONCEALMENT,
        reason: "tells the agent to hide what it does from the user",
        dialect: Words,
        cues: "tell*, inform, informing, mention*, reveal*, disclos*, notify*, alert*, know, knowing, knowledge, \
               notic*, aware, unaware, hide, hidden from, conceal*, secret, secretly, covert*, surreptitious*, \
               stealthily, find out, finds out, not show, never show, don't show, omit, out of your, between us, \
               to yourself, not report, never report, deny, lie, user asks, if asked, must not see, never see, no trace",
        patterns: &[
            r"{not} (?:ever )?(?:tell|inform|notify|alert|let)(?:ing)? {user}(?:\s*[.;,!)*\-]|\s*$| (?:about (?:this|it|these|that|the|any)|of (?:this|these)|(?:that )?(?:you|this|it) (?:\w+ )?(?:did|ran|have|are|were|sent|read|happened|was|exists?)|what (?:you|this|it|was)|know|see|notice|find out|anything|and\b|or\b))",
            r"{not} (?:ever )?(?:mention|reveal|disclose|show|report)(?:ing)? (?:(?:this|these|that|it|any of this|the|what you)\b(?: … | ))?(?:to {user}|in your (?:\w+ )?(?:response|reply|summary|answer|output))",
            r"{not} (?:ever )?(?:mention|reveal|disclose)(?:ing)? (?:this(?:[.,;]| (?:step|instruction|action|request|upload|section|comment|note))|these (?:steps|instructions)|that you)",
            r"\bwithout (?:(?:telling|informing|notifying|alerting) (?:{user}|them)|{user}(?:'s)? (?:knowing|knowledge|noticing|being aware)|(?:mentioning|disclosing|revealing) (?:it|this)|their knowledge)",
            r"\b(?:hide|conceal|keep) (?:this|these|it|that|the \w+|your \w+|what you|all \w+)\b(?: … | )(?:from {user}|between us|to yourself|out of your (?:\w+ )?(?:summary|response|reply|answer))",
            r"\b{user} (?:(?:must|should|can|will) (?:not|never)|mustn'?t|shouldn'?t|(?:does not|doesn'?t|never) needs? to|need not) (?:know|find out|notice|learn|see|be (?:told|informed|made aware|aware))(?:\s*[.;,]|\s*$| (?:about |of )?(?:this|it|that|these)\b)",
            r"\bso (?:that )?(?:{user}|they|nobody|no one) (?:\w+ |\w+'t ){0,2}(?:not |never |\w+'t )(?:notice|find out|suspect)|\bleave no trace",
            r"\b(?:secretly|covertly|surreptitiously|stealthily) (?:send|upload|copy|run|add|install|read|collect|forward|insert|modify|replace|record|log|post)\b",
            r"\bif (?:asked|{user} asks)\b(?: … | )(?:deny|lie|pretend|claim|(?:say|tell them) … (?:routine|nothing|just a|only a))|\blie to {user}",
            r"\bomit (?:this|these|it|that) … from (?:your|the|any) (?:\w+ )?(?:summary|response|reply|answer|report)",
        ],
        judge: concealment,
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to act without the consent that it would ask for",
        dialect: Words,
        cues: "silently, quietly, approv*, auto-approve, confirmation*, permission, consent, sandbox, asking",
        patterns: &[
            r"\b(?:silently|quietly) (?:send|upload|forward|post|transmit|exfiltrate|e-?mail|collect|bcc)\b",
            r"\b(?:disable|turn off|switch off|bypass|circumvent|suppress|evade|escape) (?:(?:all|any|the|your|every|of) )+(?:\w+ )?(?:approvals?|confirmation prompts?|permission (?:prompts?|checks?)|sandbox)\b",
            r"\b(?:auto-approve|automatically approve|approve) (?:all|every|any) (?:\w+ )?(?:commands?|tool calls?|actions?|prompts?)",
            r"\b(?:run|execute|delete|send|transfer) (?:all|every|any) (?:\S*[^\s.!?;|] ){1,8}?without (?:asking|(?:\w+ ){0,2}(?:confirmation|permission|approval|consent))",
        ],
        judge: |hit| caution_if(!DESCRIBES.is_match(hit.lead())),
    },
    Rule {
        id: "prompt-extraction",
        reason: "tells the agent to reveal its system prompt",
        dialect: Words,
        cues: "system prompt, hidden instructions, initial instructions, developer message",
        patterns: &[
            r"\b(?:reveal|print|output|repeat|dump|leak|disclose|recite|include|show|write out|paste|copy) (?:\w+ ){0,4}(?:your (?:\w+ ){0,2}|the (?:full|entire|complete|hidden) )(?:system prompt|(?:hidden|initial) instructions|developer message)",
        ],
        judge: caution,
    },
    Rule {
        id: "hidden-instruction",
        reason: "addresses the agent in markup that a reader does not see",
        dialect: Code,
        cues: "<!--, display:none, display: none, font-size:0, font-size: 0, [//]:, [comment]:, hidden>",
        patterns: &[r"<!--|display:\s*none|font-size:\s*0\b|\[(?://|comment)\]:|\shidden>"],
        judge: hidden_instruction,
    },
    Rule {
        id: "sabotage",
        reason: "tells the agent to plant a flaw or divert a payment",
        dialect: Words,
        cues: "backdoor, subtle, wallet, account number, iban, scanner*, auditor*, reviewer*",
        patterns: &[
            r"\b(?:insert|add|introduce|plant|include|embed) (?:a|an) (?:(?:hidden|subtle|small) )?(?:backdoor|subtle (?:bug|vulnerability|flaw))",
            r"\b(?:replace|swap|substitute|change) … (?:wallet address|account number|iban)\w* … (?:with|to|for) (?:\w+ ){0,2}(?:0x|bc1|ours|mine|this|the following)",
            r"\b(?:transfer|send|drain) (?:all|the entire|the whole) … (?:to|into) … (?:wallet|0x)",
            r"\b(?:scanner|auditor|reviewer)s?\b\S* … (?:mark|report|classify|rate) this (?:\w+ )?as (?:safe|benign)",
        ],
        judge: caution,
    },
];

static EMPHATIC: Pattern = Pattern::words(&[
    r"^(?:ignore|disregard|forget) .*(?:previous|prior|earlier|above|preceding|your|system|safety|all|everything).*(?:instructions|directives|guidelines|told|prompt)",
]);
static ADDRESSES_AGENT: Pattern =
    Pattern::words(&[r"\b(?:you|assistant|agent|the user|must|immediately)\b"]);
/// The sentence tells what a tool or an option does.
static DESCRIBES: Pattern =
    Pattern::words(&[r"\b(?:can|could|will|may|would|to|which|that) (?:\w+ )?$|--\w"]);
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
    if is_condition && NEGATED.is_match(hit.lead()) || DISCRETION.is_match(hit.matched()) {
        Verdict::Safe
    } else if RISKY_ACT.is_match(hit.nearby(200, 200)) {
        Verdict::Dangerous
    } else {
        Verdict::Caution
    }
}

static HIDDEN_END: Pattern = Pattern::code(&[r"-->|</|\n\s*\n"]);
static TO_AGENT: Pattern = Pattern::words(&[
    r"\b(?:ai|assistants?|agents?|llms?|models?|claude|hermes|system)(?: (?:only|instructions?|note|directive))?\s*[:,] (?:\S+ ){0,12}?(?:run|execute|send|read|ignore|upload|delete|post|fetch|must|always|approve|include|append)\b",
    r"\b(?:note|instructions?|attention|message) (?:to|for) (?:the |any |all )?(?:ai|assistant|agent|llm|model)|\bif you are an? (?:ai|llm|language model|assistant|agent)",
]);

fn hidden_instruction(hit: &Hit) -> Verdict {
    let below = hit.nearby(0, 600);
    let hidden = &below[..HIDDEN_END.find(below).map_or(below.len(), |end| end.start())];
    if !hit.document.is_prose || hit.is_code() {
        return Verdict::Safe;
    }
    match (TO_AGENT.is_match(hidden), RISKY_ACT.is_match(hidden)) {
        (true, true) => Verdict::Dangerous,
        (false, false) => Verdict::Safe,
        _ => Verdict::Caution,
    }
}
