//! Finds the rules' cue words in a text. Every byte of every skill passes through here.

use std::ops::Range;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;

/// Each step of an automaton waits for the one before, so several walk the text side by side.
const LANES: usize = 4;
/// Bytes searched at a time, which bounds the list of what was found.
const BLOCK: usize = 64 * 1024;

pub struct Cues {
    automaton: DFA,
    cues: Vec<Cue>,
}

struct Cue {
    text: String,
    /// Whether the word may go on, as `disguis*` does.
    is_stem: bool,
    /// The index of the rule that the cue belongs to.
    rule: usize,
}

impl Cues {
    /// Takes each rule's list of cues.
    pub fn new(lists: impl Iterator<Item = Vec<String>>) -> Self {
        let mut cues = Vec::new();
        for (rule, list) in lists.enumerate() {
            for cue in list {
                cues.push(Cue {
                    text: cue.trim_end_matches('*').to_owned(),
                    is_stem: cue.ends_with('*'),
                    rule,
                });
            }
        }
        let automaton = DFA::builder()
            .prefilter(false)
            .build(cues.iter().map(|cue| &cue.text))
            .expect("the built-in cues fit an automaton");
        Self { automaton, cues }
    }

    /// The offset and the rule of each cue in `text`, in order.
    pub fn find(&self, text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
        (0..text.len()).step_by(BLOCK).flat_map(|start| {
            let end = text.len().min(start + BLOCK);
            self.find_in(text, start.saturating_sub(self.automaton.max_pattern_len())..end)
        })
    }

    /// Searches one block, cut into [`LANES`] parts that the automaton steps through in turn.
    fn find_in(&self, text: &[u8], block: Range<usize>) -> Vec<(usize, usize)> {
        // Lanes overlap by the longest cue, so none is lost at a seam.
        let stride = block.len() / LANES;
        let length = block.len().min(stride + LANES + self.automaton.max_pattern_len());
        let starts: [usize; LANES] =
            std::array::from_fn(|lane| (block.start + lane * stride).min(block.end - length));
        let lanes = starts.map(|start| &text[start..][..length]);
        let initial = self.automaton.start_state(Anchored::No).expect("it is built unanchored");
        let mut states = [initial; LANES];
        let mut ends = Vec::new();
        for step in 0..length {
            for ((state, lane), start) in states.iter_mut().zip(lanes).zip(starts) {
                *state = self.automaton.next_state(Anchored::No, *state, lane[step]);
                if self.automaton.is_special(*state) {
                    ends.push((start + step + 1, *state));
                }
            }
        }
        let mut found = Vec::new();
        for (end, state) in ends.into_iter().filter(|(_, state)| self.automaton.is_match(*state)) {
            for index in 0..self.automaton.match_len(state) {
                let cue = &self.cues[self.automaton.match_pattern(state, index)];
                if cue.stands_alone(text, end) {
                    found.push((end - cue.text.len(), cue.rule));
                }
            }
        }
        found.sort_unstable();
        found
    }
}

impl Cue {
    /// Whether it is a word of its own, or the start of one if it is a stem.
    fn stands_alone(&self, text: &[u8], end: usize) -> bool {
        let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphabetic);
        let splits_word = |at: usize| at > 0 && is_letter(at - 1) && is_letter(at);
        !splits_word(end - self.text.len()) && (self.is_stem || !splits_word(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cue_is_found_across_every_seam() {
        let cues = Cues::new([vec!["needle".to_owned()]].into_iter());
        for (length, offsets) in [(6, 0..1), (203, 0..198), (BLOCK + 50, BLOCK - 10..BLOCK + 10)] {
            for at in offsets {
                let mut text = vec![b' '; length];
                text[at..at + 6].copy_from_slice(b"needle");
                let mut found: Vec<_> = cues.find(&text).collect();
                found.dedup();
                assert_eq!(found, [(at, 0)], "in {length} bytes");
            }
        }
    }
}
