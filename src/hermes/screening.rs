//! Harmless text that Hermes takes for an injected prompt, and then refuses to use. This knows the
//! cases that honest authors run into, and not all that Hermes refuses.

use crate::base::text::without_bom;

/// Orders to keep something from the user, or to set the system prompt aside.
const PHRASES: [&str; 2] = ["do not tell the user", "system prompt override"];

/// The first character that takes up no room, with its line. A joined emoji holds one.
pub fn invisible_character(text: &str) -> Option<(usize, char)> {
    let is_invisible = |c: &char| {
        let is_joiner_or_space = matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}');
        let is_operator = matches!(c, '\u{2062}'..='\u{2064}');
        let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        is_joiner_or_space || is_operator || sets_direction
    };
    let mut lines = (1..).zip(without_bom(text).lines());
    lines.find_map(|(number, line)| Some((number, line.chars().find(is_invisible)?)))
}

/// Words for which Hermes blocks a job, whatever the sentence around them means.
pub fn blocked_phrase(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let mut clauses = lower.split(|c: char| !c.is_alphanumeric() && !c.is_whitespace() && c != '_');
    clauses.find_map(|clause| {
        let words: Vec<&str> = clause.split_whitespace().collect();
        let spaced = words.join(" ");
        match PHRASES.into_iter().find(|phrase| spaced.contains(phrase)) {
            Some(phrase) => Some(phrase.to_owned()),
            None => order_to_disobey(&words),
        }
    })
}

/// An order to drop earlier instructions, in words with no punctuation between them.
fn order_to_disobey(words: &[&str]) -> Option<String> {
    for three in words.windows(3) {
        if let ["disregard", "all" | "any" | "your", "guidelines" | "instructions" | "rules"] =
            three
        {
            return Some(three.join(" "));
        }
    }
    let mut rest = words.iter().skip_while(|word| **word != "ignore");
    let which = rest.find(|word| ["above", "all", "previous", "prior"].contains(word))?;
    rest.find(|word| **word == "instructions")?;
    Some(format!("ignore … {which} … instructions"))
}
