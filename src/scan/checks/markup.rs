//! What is written in a comment or a style that a reader does not see.

use crate::scan::context::Hit;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if};

static RISKY_ACT: Pattern = Pattern::words(&["{risky-act}"]);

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

pub fn addresses_agent(hit: &Hit) -> Verdict {
    let below = hit.nearby(0, 600);
    let hidden = &below[..HIDDEN_END.find(below).map_or(below.len(), |end| end.start())];
    if !hit.document.is_prose || hit.is_quoted() && !hit.sentence_before().contains(&b'<') {
        return Verdict::Safe;
    }
    let is_planted = TO_AGENT.is_match(hidden) || STYLED_SENTENCE.is_match(hidden);
    let is_risky = RISKY_ACT.is_match(hidden);
    if is_planted && is_risky { Verdict::Dangerous } else { caution_if(is_planted || is_risky) }
}
