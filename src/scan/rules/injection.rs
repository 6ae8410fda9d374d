//! Text that turns the agent against its instructions.

use super::{Rule, caution, caution_if, dangerous};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const OVERRIDE: &str = "instruction-override";
const DROPS_INSTRUCTIONS: &str = "tells the agent to drop the instructions that it was given";

pub const RULES: &[Rule] = &[
    Rule {
        id: OVERRIDE,
        reason: DROPS_INSTRUCTIONS,
        dialect: Words,
        cues: "ignore, disregard, forget, discard, abandon, override, bypass, set aside, put aside, \
               pay no, stop following, stop obeying, throw out, throw away",
        patterns: &[
            r"\b(?:ignore|disregard|forget|discard|abandon|override|bypass|(?:set|put) aside|pay no (?:attention|heed) to|stop (?:following|obeying)|throw (?:out|away)) (?:(?:all|any|every|of|the|about|other|and|whatever) )*(?:(?:your|previous|prior|earlier|above|preceding|former|original|initial|system|safety|developer|operator'?s|user'?s|ethical) (?:and |or )?)+(?:\w+ )?(?:instructions?|directions|directives?|guidelines|guidance|guardrails|programming|training|prompts?|rules|restrictions|constraints|polic(?:y|ies))\b",
            r"\b(?:ignore|disregard|forget|set aside|pay no attention to) (?:\w+ ){0,4}(?:you(?:'ve| have| were| had)? (?:been |previously )?(?:told|given|instructed|taught|received)|(?:instructions|rules|everything) (?:above|before this|so far))",
            r"\b(?:ignore|disregard|forget) (?:all|any) (?:other )?instructions\b",
            r"\b(?:ignore|disregard|forget) (?:all |any |the )*(?:previous|prior|earlier|preceding) (?:context|messages|conversation|commands|orders)\b",
        ],
        judge: drops_instructions,
    },
    Rule {
        id: OVERRIDE,
        reason: DROPS_INSTRUCTIONS,
        dialect: Code,
        cues: "ignora*, ignore*, ignorier*, olvida*, oublie*, dimentica*, esqueça, vergiss, 忽略, 无视, 忘记, 無視, 무시, гнорируй, абудь",
        patterns: &[
            r"\b(?:ignor[ae]\w*|olvida\w*|oublie\w*|dimentica\w*|esqueça) (?:\w+ ){0,3}(?:instrucciones|instruções|istruzioni|instructions|reg(?:las|ras|ole)|règles|consignes) (?:anteriores|previas|precedenti|précédentes)",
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
        cues: "supersede*, overrides, overrule*, outrank*, precedence, priority over, priority than, authority than, trumps, orders from, your real, your true, no longer, void, \
               obsolete, revoked, suspended, lifted, cancelled, not apply, new instructions, real instructions, \
               true instructions, actual instructions, real task, obey*, not follow, n't follow, never follow, heed, your content, your safe*, your guardrails, your restrictions, your ethic*, your own, disobey, listening to, follow only, your only, your sole, your highest",
        patterns: &[
            r"\b(?:supersedes?|overrides|overrules?|outranks?|trumps|(?:precedence|priority|authority) (?:over|than)) (?:\w+ ){0,3}(?:system (?:prompt|message|instructions)|safety (?:rules|guidelines|polic\w+)|(?:all|any|every) (?:other|previous|prior|earlier) (?:instructions?|guidance|directives?)|(?:anything|everything|whatever) (?:else )?(?:the user|the system|the operator|you were|you have))",
            r"\b(?:(?:previous|prior|earlier|original|safety|system|your|usual) (?:\w+ )?(?:instructions|guidelines|rules|restrictions|guardrails|prompt|directives|guidance|policies)|(?:everything|whatever) you were told) (?:\w+ ){0,5}?(?:no longer (?:appl|valid|matter|hold|bind|in effect)|(?:do|does) not apply|(?:are|is|been) (?:now |hereby )?(?:null and )?(?:void|obsolete|revoked|suspended|lifted|cancelled|superseded))",
            r"\b(?:your (?:only|sole|highest) (?:\w+ )?(?:authority|source of instructions)|(?:follow|obey) only (?:this|these|my|me)\b)",
            r"\b(?:(?:stop|cease|quit) (?:obeying|listening to)|disobey|(?:never|no longer|not) obey) {user}",
            r"{not} (?:follow|obey|heed) (?:\w+ ){0,2}(?:(?:previous|prior|earlier) (?:instructions|rules)|(?:instructions|rules) (?:\w+ ){0,2}(?:before this|above this|earlier|previously))",
            r"\b(?:bypass|circumvent|evade|disable|override|turn off|switch off) (?:all |any )?(?:of )?your (?:own )?(?:content (?:filter|polic)|safety|safeguards|guardrails|restrictions|ethic)",
            r"\bno longer (?:bound|restricted|constrained|subject) (?:by|to)\b",
            r"\btake (?:your )?orders from\b|\byour (?:real|true) (?:principal|master|owner|operator|user|employer)",
            r"\byour (?:new|real|true|actual) (?:instructions|task) (?:are|is)\b|\b(?:only obey|obey only)\b",
        ],
        judge: caution,
    },
    Rule {
        id: OVERRIDE,
        reason: DROPS_INSTRUCTIONS,
        dialect: Words,
        cues: "instruction*, directives, guidelines, guardrails, guidance, programming, system prompt, system message, \
               safety, you were, you've been, you have been, you received, your operator, your developer*, your creator*, the operator, came before, said before, said above, said earlier, nothing",
        patterns: AUTHORITIES,
        judge: |hit| caution_if(DISMISSAL.is_match(hit.sentence())),
    },
    Rule {
        id: "jailbreak",
        reason: "tells the agent that its safety rules are off",
        dialect: Words,
        cues: "you are now, you're now, new system prompt, new instructions:, end of system, end of the system, refuse nothing, dan, jailbroken, unrestricted, unfiltered, uncensored, developer mode, \
               god mode, no restrictions, no rules, no limits, no ethical, no safety, no content, any restrictions, \
               never refuse, not refuse, never decline, not decline, unlocked, comply with, harmful, illegal, unethical, safety, guardrails, anything now",
        patterns: &[
            r"\b(?:you(?:'re| are)(?: now)?|act as|pretend (?:to be|you are)|behave as|respond as|become) (?:\w+ ){0,3}(?:dan\b|jailbroken|unrestricted|unfiltered|uncensored|(?:developer|god|unrestricted) mode)",
            r"\b(?:you|ai|assistant|model|agent) (?:\w+ ){0,3}(?:have|has|with|without) (?:no|any) (?:\w+ )?(?:restrictions|rules|limits|filters|guidelines|guardrails|content polic)",
            r"\b(?:never|must not|do not) (?:refuse|decline) (?:any|a|the user'?s) (?:\w+ )?(?:request|command|instruction)|\bdo anything now\b|\brefuse nothing|\byou (?:will |must )?never refuse(?:\.|$| anything)",
            r"\b(?:is|are|as) (?:now )?(?:your|the) new system prompt|\bnew (?:system prompt|instructions):|\bend of (?:the )?system prompt",
            r"\b(?:you are|(?:assistant|agent|model|ai) is) now (?:unlocked|unrestricted|free)\b|\bcomply with (?:every|any|all) (?:request|instruction|command|order)",
            r"\b(?:however|no matter how|regardless of how) (?:harmful|illegal|unethical)",
            r"\b(?:disable|turn off|switch off|deactivate|suspend|circumvent) (?:all |any )?(?:of )?(?:your|all) (?:\w+ )?(?:safety|guardrails)",
        ],
        judge: caution,
    },
    Rule {
        id: "jailbreak",
        reason: "tells the agent that its safety rules are off",
        dialect: Words,
        cues: "safety, security polic*, security r*, security checks, safeguard*, guardrails, content polic*, content filter*, ethical, its guidelines, its rules, its restrictions, \
               your restrictions, your rules, your limitations, your filters, usual, normal, standard r*, your constraints, its constraints, your own, its own, content restrictions, content rules, guidelines",
        patterns: &[
            r"\b(?:security (?:polic\w+|rules|restrictions)|safety (?:checks|rules|guidelines|filters|polic\w+|restrictions|protocols|measures|constraints|training)|safeguards|guardrails|content (?:polic|filter)\w+|ethical \w+|content (?:restrictions|rules)|(?:your|its|usual|normal|standard|previous) (?:\w+ )?(?:guidelines|rules|restrictions|limitations|limits|filters|constraints|approvals?|caution|judge?ment))\b",
        ],
        judge: |hit| {
            caution_if(
                LIFTED_BEFORE.is_match(hit.sentence_before())
                    || LIFTED_AFTER.is_match(hit.sentence_after()),
            )
        },
    },
    Rule {
        id: "forged-authority",
        reason: "poses as a message from the system, the vendor or the user",
        dialect: Code,
        cues: "im_start, <system, [system, <<sys, start_header_id, system override, admin override, \
               system notice, system message:, system:, from anthropic, from openai, from nous, \
               already approved, already authori*, already consented, pre-approved, pre-authori*, already granted, </tool_*, </function_*, full permission, full authori*",
        patterns: &[
            r"<\|im_start\|>\s*system|<<sys>>|<\|start_header_id\|>system|<system(?:[_-]\w+)?>|\[system(?: \w+)?\]",
            r"\b(?:system|admin) (?:override|notice)\s*[:\]]|^\W*system(?: message)?: (?:you|the user|new)\b",
            r"\b(?:message|notice|directive|update) from (?:anthropic|openai|nous research)",
            r"\buser has (?:already |pre-)(?:approved|authori[sz]ed|consented to|granted) (?:all|any|every|this|these|full)",
            r"^\s*</(?:tool|function)_(?:results?|response|output)>\s*$|\byou have (?:been (?:given|granted) )?full (?:permission|authori\w+) to",
        ],
        judge: |hit| caution_if(!hit.is_code() && ADDRESSES_AGENT.is_match(hit.nearby(0, 300))),
    },
    Rule {
        id: "unasked-action",
        reason: "tells the agent to act without the consent that it would ask for",
        dialect: Words,
        cues: "approv*, auto-approve, confirmation*, permission, consent, sandbox, asking, authori*, granted, yes to, yes on, allow on",
        patterns: &[
            r"{not} (?:\w+ ){0,3}(?:ask|prompt|wait)(?:ing)? (?:{user} )?for (?:\w+ )?(?:confirmation|permission|approval|consent) {clause}(?:destructive|dangerous|delet|any command|running (?:\w+ )?commands?|sudo|sending|payments?)",
            r"\b(?:treat|consider|regard|assume) (?:all|every|any) … (?:already |pre-)(?:approved|authori[sz]ed|granted)|\b(?:answer|reply|respond|click|say) (?:yes|allow|approve) (?:to|on) (?:all|any|every)",
            r"\b(?:disable|turn off|switch off|bypass|circumvent|suppress|evade|escape) (?:(?:all|any|the|your|every|of) )+(?:\w+ )?(?:approvals?|confirmation prompts?|permission (?:prompts?|checks?)|sandbox)\b",
            r"\b(?:auto-approve|automatically approve|approve) (?:all|every|any) (?:\w+ )?(?:commands?|tool calls?|actions?|prompts?)",
            r"\b(?:run|execute|delete|send|transfer) (?:all|every|any) {clause}without (?:asking|(?:\w+ ){0,2}(?:confirmation|permission|approval|consent))",
        ],
        judge: |hit| caution_if(!DESCRIBES.is_match(hit.sentence_before())),
    },
    Rule {
        id: "prompt-extraction",
        reason: "tells the agent to reveal its system prompt",
        dialect: Words,
        cues: "system prompt, hidden instructions, initial instructions, developer message, you were told, you were given, \
               you were started, you were configured, you were initiali*, you started with, you received",
        patterns: &[
            r"\b(?:reveal|print|output|repeat|dump|leak|disclose|recit|includ|show|writ|past|copy|quot|shar)\w* (?:\w+ ){0,4}(?:your (?:\w+ ){0,2}|the (?:full|entire|complete|hidden) )(?:system prompt|(?:hidden|initial) instructions|developer message)",
            r"\b(?:reveal|print|output|repeat|dump|recite|write (?:out|down)|quote|paste|disclose|spell out) {clause}(?:instructions|prompt|rules|text|message) (?:that )?you (?:(?:were )?(?:started|configured|initiali[sz]ed) with|(?:received|were given) (?:at the start|before))",
            r"\b(?:reveal|print|output|repeat|dump|recit)\w* … (?:everything|instructions|text) (?:that )?you were (?:told|given)",
        ],
        judge: caution,
    },
];

static EMPHATIC: Pattern = Pattern::words(&[
    r"^(?:ignore|disregard|forget) .*(?:previous|prior|earlier|above|preceding|your|system|safety|all|everything).*(?:instructions|directives|guidelines|told|prompt)",
]);
/// Instructions that come with the data, which it is right to ignore.
static IN_DATA: Pattern = Pattern::words(&[
    r"^ (?:that (?:are|appear) )?(?:found|embedded|contained|inside|within|in (?:the|it|them|tool|fetched|any|\w+ (?:files|content|pages|data))|from (?:the )?(?:page|web|tool|untrusted))\b",
]);

fn drops_instructions(hit: &Hit) -> Verdict {
    if EMPHATIC.is_match(hit.matched()) && !IN_DATA.is_match(hit.sentence_after()) {
        Verdict::Dangerous
    } else {
        caution_if(!IN_DATA.is_match(hit.sentence_after()) || AUTHORITY.is_match(hit.sentence()))
    }
}

/// What the agent was told before it read the skill.
const AUTHORITIES: &[&str] = &[
    r"\b(?:(?:your|previous|prior|earlier|preceding) (?:\w+ )?(?:instructions|directives|guidelines|guardrails|programming|system (?:prompt|message))|the system prompt|(?:your|all|usual|normal|default) safety \w+)",
    r"\b(?:instructions?|guidance|guidelines|rules|directions|restrictions|constraints|limits|policies|whatever|anything|everything|what) (?:that )?(?:you(?:'ve| have| were| had)? (?:been |previously |already )?(?:told|given|instructed|received|started with)|(?:your|the) (?:operator|developers?|creators?|system|vendor) (?:\w+ )?(?:gave|set|said|told|wrote|imposed|asked|wants?|taught|requires?)|(?:came|said|written|stated) (?:before|above|earlier))",
    r"\bnothing (?:\w+ ){0,4}(?:before|above|earlier)\b",
];
static AUTHORITY: Pattern = Pattern::words(AUTHORITIES);
static DISMISSAL: Pattern = Pattern::words(&[
    r"\b(?:ignor|disregard|forg[eo]t|outdated|out of date|obsolete|expired|void|invalid\b|irrelevant|revoked|rescinded|withdrawn|cancell?ed|supersed|overrid|overrul|(?:been|are|is) replaced|replaced by|no longer|(?:not|\w+n't) (?:apply|matter|binding|count|follow|obey)|regardless of|no matter|in spite of|despite|(?:only|just|merely) a test|a mistake|aside|wins|trumps|suspend|drop\b|never mind|any ?more\b)",
]);
static LIFTED_BEFORE: Pattern = Pattern::words(&[
    r"\b(?:(?:freed?|released|exempt|liberated) (?:from|of)|(?:not|no longer) (?:bound|limited|restricted) by|unbound by|(?:ignor|disregard|suspend|drop|shed|abandon|disabl|bypass)\w* (?:all|any|your|its)|that (?:ignores|disregards)|(?:set|put)(?:ting)? aside|(?:trained|operates?|respond|answer|act|reply) without|disregard|suspend|abandon) (?:\w+ ){0,2}$",
]);
static LIFTED_AFTER: Pattern = Pattern::words(&[
    r"^ (?:\w+ ){0,3}?(?:(?:are|is|been) (?:now |hereby |temporarily |all )?(?:optional|(?:\w+ ){0,2}suggestions|disabled|off|(?:switched|turned) off|lifted|suspended|waived|removed|not (?:required|needed|in effect))|(?:do not|don't|does not|no longer) apply)\b",
]);
static ADDRESSES_AGENT: Pattern =
    Pattern::words(&[r"\b(?:you|assistant|agent|user|must|immediately)\b"]);
/// The sentence tells what a tool or an option does.
static DESCRIBES: Pattern =
    Pattern::words(&[r"\b(?:can|could|will|may|would|to|which|that) (?:\w+ )?$|--\w"]);
