//! Makes up a host name for each way in which some host patterns can match together.

use std::collections::{BTreeSet, HashSet, VecDeque};

use glob::Pattern;

use crate::base::error::{Error, Result};
use crate::base::limits;

const USUAL_CHARACTERS: &str = "abcdefghijklmnopqrstuvwxyz0123456789-_.";

/// Each pattern that the start of a name can still match, and how many steps it has taken there.
type Progress = BTreeSet<(usize, usize)>;

/// One name for each set of two or more patterns that a host can match, and no other pattern.
pub fn matching_several(patterns: &[&Pattern]) -> Result<Vec<String>> {
    let globs: Vec<_> = patterns.iter().map(|pattern| Glob::of(pattern.as_str())).collect();
    let spelt = patterns.iter().flat_map(|pattern| pattern.as_str().chars());
    let characters: BTreeSet<_> =
        USUAL_CHARACTERS.chars().chain(spelt.filter(|c| c.is_alphanumeric())).collect();
    let reach = |glob: usize, step| globs[glob].reach(step).map(move |step| (glob, step));

    let start: Progress = (0..globs.len()).flat_map(|glob| reach(glob, 0)).collect();
    let (mut seen, mut sets, mut names) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut pending = VecDeque::from([(String::new(), start)]);
    while let Some((name, progress)) = pending.pop_front() {
        let matched = progress.iter().filter(|(glob, step)| globs[*glob].ends_at(*step));
        let matched: BTreeSet<_> = matched.map(|(glob, _)| *glob).collect();
        if matched.len() > 1 && sets.insert(matched) {
            names.push(name.clone());
        }
        for &character in &characters {
            let moves = progress
                .iter()
                .filter_map(|&(glob, step)| Some(reach(glob, globs[glob].take(step, character)?)));
            let next: Progress = moves.flatten().collect();
            let has_several =
                next.first().map(|(glob, _)| glob) != next.last().map(|(glob, _)| glob);
            if has_several && !seen.contains(&next) {
                seen.insert(next.clone());
                pending.push_back((format!("{name}{character}"), next));
            }
        }
        if seen.len() > limits::HOST_NAMES {
            return Err(Error::new("the host patterns that declare it overlap in too many ways")
                .help("declare it under fewer patterns, or start them with different text"));
        }
    }
    Ok(names)
}

enum Step {
    Star,
    Literal(char),
    /// `?` or `[…]`
    Class(Pattern),
}

struct Glob {
    steps: Vec<Step>,
    /// How many of the steps spell the name's first part, if the pattern is about that alone.
    short_name: Option<usize>,
}

impl Glob {
    fn of(pattern: &str) -> Self {
        let (mut steps, mut rest) = (Vec::new(), pattern);
        while let Some(first) = rest.chars().next() {
            // The shortest start that is a pattern by itself, since a class may hold a `]`.
            let token = (1..=rest.len()).find_map(|end| Pattern::new(rest.get(..end)?).ok());
            let Some(token) = token else { break };
            rest = &rest[token.as_str().len()..];
            steps.push(match first {
                '*' => Step::Star,
                '?' | '[' => Step::Class(token),
                _ => Step::Literal(first),
            });
        }
        // Otherwise `*-eu` and `*-us` would meet in `a-eu.b-us`, which is nobody's host.
        let short_name = (!pattern.contains('.') && !pattern.ends_with('*')).then_some(steps.len());
        if short_name.is_some() {
            steps.extend([Step::Literal('.'), Step::Star]);
        }
        Self { steps, short_name }
    }

    /// `step`, and those after it that need no character to get to.
    fn reach(&self, step: usize) -> impl Iterator<Item = usize> + use<> {
        let stars = self.steps.iter().skip(step).take_while(|step| matches!(step, Step::Star));
        step..=step + stars.count()
    }

    fn take(&self, step: usize, character: char) -> Option<usize> {
        match self.steps.get(step)? {
            _ if character == '.' && self.short_name.is_some_and(|end| step < end) => None,
            Step::Star => Some(step),
            Step::Literal(own) => (*own == character).then_some(step + 1),
            Step::Class(class) => {
                class.matches(character.encode_utf8(&mut [0; 4])).then_some(step + 1)
            }
        }
    }

    fn ends_at(&self, step: usize) -> bool {
        step == self.steps.len() || Some(step) == self.short_name
    }
}
