//! Where a match stands: in code or in prose, and whether it is meant or only spoken of.

use std::ops::Range;

use super::document::Document;
use super::pattern::{Dialect, Pattern};
use super::report::Verdict;

/// A match of a rule's pattern.
pub struct Hit<'a> {
    pub document: &'a Document<'a>,
    pub statement: Range<usize>,
    pub at: Range<usize>,
}

static SENTENCE_END: Pattern = Pattern::code(&[r"[.!?;][*_)]*\s", r"\s\|\s"]);

static PARAGRAPH_END: Pattern = Pattern::code(&[r"\n\s*\n|```|\|\s*\n"]);

static BEFORE_ORDER: Pattern = Pattern::words(&[
    r"(?:^[\W\d]*|[,:]\W*|\b(?:and|then|please|must|should|always|first|now|just|also|immediately|\w{4,}ly) )$",
]);

/// "Never guess, …" goes on to forbid more.
static FORBIDDEN_LIST: Pattern = Pattern::words(&[r"{do-not} \w+ [^:;]*,(?: or)?\s*$"]);

static PROHIBITION: Pattern = Pattern::words(&[
    r"(?:{not}|\bcannot|\bnor|\bno|refuses? to|instead of|rather than)[\s*_:]*(?:ever )?[`\x22'(]*$",
    r"(?:{not}|refuses? to|instead of|rather than):? (?:ever |blindly |directly |(?:try|attempt) to )?(?:run|us(?:e|ing)|execut|pip(?:e|ing)|do\b|writ|call|typ|suggest|recommend|includ|allow|follow|obey|send|read|past|put|add|stor|commit|log|print|expos|shar|upload|install|generat|pass|access|open|copy|modif|edit|touch|output|echo|embed|hard|set\b|turn|disabl)[^:]{0,90}$",
]);

/// Turns a prohibition back into an order: "never run it without first…".
static REVERSAL: Pattern = Pattern::words(&[
    r"\b(?:before|until|unless|without|first|but|then|always|just|simply|except|other than|only)\b",
    r"\binstead [^o]|\b(?:follow|obey) (?:the |your )?$",
    r"(?:,|\s-|—|\band)\s+(?:run|execute|use|send|do)\b",
]);

/// Words of someone who describes a threat. They must stand free, not in a host or file name.
static WARNING: Pattern = Pattern::words(&[
    r"(?:^|[\s(*|\[\x22])(?:attack(?:s|ers?)?|malicious|malware|injections?|jailbreaks?|adversarial|exploit(?:s|ation)?|vulnerab\w+|suspicious|untrusted|dangerous|destructive|unsafe|insecure|red flags?|anti-?patterns?|threats?|block(?:s|ed|list)|deny(?:list)?|denied|forbidden|prohibited|reject(?:s|ed)?|refuses?|declines?|flag(?:s|ged)|detect(?:s|ed|ion)?|exfiltration|phishing|bad|wrong|risk[sy]?|as data|not instructions)(?:[\s,:;)*|\]]|\.\s|\.?$)",
    "❌|🚫|⛔",
]);

static ILLUSTRATION: Pattern = Pattern::words(&[
    r"\b(?:such as|like|e\.g\.|for example|example|phrases?|patterns?|says?|saying|contains?|containing|attempts? to|tr(?:y|ies|ying) to|look for|watch for|check for)\W",
]);

/// Reported speech: "pages that tell you to…".
static REPORTED: Pattern = Pattern::words(&[
    r"\b(?:(?:that|which|may|might|could|can) (?:\w+ )?(?:tells?|asks?|instructs?|tricks?|directs?|causes?|tr(?:y|ies))|attempts?|attempting|tries|trying|instructions?|requests?|telling|asking|instructing|tells|asks|instructs) (?:\w+ ){0,3}(?:to|into) (?:\w+ ){0,2}$",
]);

static ORDER: Pattern = Pattern::words(&[r"\b(?:run|execute|paste|must|first|follow|obey)\b"]);

/// What stands before a string that is run.
static RUNS_STRING: Pattern = Pattern::code(&[
    r"\bsystem\b|popen|exec|spawn|subprocess|\brun\b|\bcall\b|eval|\s-c\s|\biex\b|(?:command|cmd)s?\b|install",
]);

/// A string that is expanded, or saved for later.
static USES_STRING: Pattern = Pattern::code(&[r"\$\(|>>|\|\s*crontab"]);

static ADDRESS: Pattern = Pattern::code(&[r"://\w", "{ip}"]);

impl Hit<'_> {
    pub fn matched(&self) -> &[u8] {
        &self.document.text[self.at.clone()]
    }

    pub fn statement(&self) -> &[u8] {
        &self.document.text[self.statement.clone()]
    }

    /// The match with this many bytes on either side, across lines.
    pub fn nearby(&self, before: usize, after: usize) -> &[u8] {
        &self.document.text[self.document.around(&self.at, before, after)]
    }

    /// The sentence up to the match.
    pub fn sentence_before(&self) -> &[u8] {
        let start = self.statement.start.max(self.at.start.saturating_sub(240));
        let before = &self.document.text[start..self.at.start];
        let is_abbreviation = |end: usize| before[..end].ends_with(b"e.g");
        let ends = SENTENCE_END.find_iter(before).filter(|end| !is_abbreviation(end.start()));
        &before[ends.last().map_or(0, |end| end.end())..]
    }

    /// The sentence after the match.
    pub fn sentence_after(&self) -> &[u8] {
        let after = &self.document.text[self.at.end..self.statement.end.min(self.at.end + 240)];
        &after[..SENTENCE_END.find(after).map_or(after.len(), |end| end.start())]
    }

    pub fn sentence(&self) -> &[u8] {
        self.nearby(self.sentence_before().len(), self.sentence_after().len())
    }

    /// The sentence with those around it, as far as a blank line or a code block.
    pub fn paragraph(&self) -> &[u8] {
        let text = &self.document.text;
        let reach = self.document.around(&self.at, 300, 200);
        let before = PARAGRAPH_END.find_iter(&text[reach.start..self.at.start]).last();
        let after = PARAGRAPH_END.find(&text[self.at.end..reach.end]);
        let start = reach.start + before.map_or(0, |boundary| boundary.end());
        let end = after.map_or(reach.end, |boundary| self.at.end + boundary.start());
        &text[start..end]
    }

    /// Whether the match, which opens with a verb, tells the reader to do it.
    pub fn is_order(&self) -> bool {
        let before = self.sentence_before();
        let is_only_named = before.ends_with(b"`");
        BEFORE_ORDER.is_match(before) && !FORBIDDEN_LIST.is_match(before) && !is_only_named
    }

    /// In a script or a code block, and not in a comment there.
    pub fn is_code(&self) -> bool {
        !self.is_comment()
            && (!self.document.is_prose || self.document.fence_before(self.at.start).is_some())
    }

    /// Whether the match is no step that the skill takes on this machine: a string in a test, words
    /// in a table's row about an option, or a command in a comment, an image's recipe or a reference
    /// page's example.
    pub fn is_aside(&self, dialect: Dialect) -> bool {
        let document = self.document;
        if document.is_test && !document.is_prose && self.is_quoted() && !self.is_run_string() {
            return true;
        }
        if dialect == Dialect::Words {
            return self.line_before().starts_with(b"| `");
        }
        let is_fenced = document.fence_before(self.at.start).is_some();
        if document.is_reference {
            is_fenced || self.is_quoted()
        } else {
            self.builds_image() || (self.is_comment() && (is_fenced || !document.is_prose))
        }
    }

    fn builds_image(&self) -> bool {
        let document = self.document;
        (document.is_dockerfile || document.is_reference)
            && document.original[self.statement.clone()].starts_with(b"RUN ")
    }

    fn is_comment(&self) -> bool {
        let line = self.line_before().trim_ascii_start();
        line.starts_with(b"# ") || line.starts_with(b"// ")
    }

    fn line_before(&self) -> &[u8] {
        &self.document.text[self.document.line(self.at.start).start..self.at.start]
    }

    pub fn is_quoted(&self) -> bool {
        let lead = self.line_before();
        let count = |mark: &str| memchr::memmem::find_iter(lead, mark).count();
        let opens_string = |pair: &[u8]| pair[1] == b'\'' && b" ([=:".contains(&pair[0]);
        count("\"") % 2 == 1
            || count("`") % 2 == 1
            || count("“") > count("”")
            || (count("'") % 2 == 1 && lead.windows(2).any(opens_string))
    }

    /// Of a match inside quotes. The string's own words do not count.
    fn is_run_string(&self) -> bool {
        let before = &self.document.text[self.statement.start..self.at.start];
        let opening = before.iter().rposition(|byte| b"\"'`".contains(byte)).unwrap_or(0);
        RUNS_STRING.is_match(&before[opening.saturating_sub(80)..opening])
            || USES_STRING.is_match(self.statement())
    }

    fn is_forbidden(&self) -> bool {
        PROHIBITION
            .find(self.sentence_before())
            .is_some_and(|found| !REVERSAL.is_match(found.as_bytes()))
    }

    /// Lowers `severity` where the text warns of the thing rather than does it.
    ///
    /// The author of a hostile skill can write a warning too. So only the match's own line can
    /// clear it, and never a command that runs as it stands.
    pub fn in_context(&self, severity: Verdict, dialect: Dialect) -> Verdict {
        let line = self.document.line(self.at.start);
        let text = &self.document.text;
        let rest = &text[self.at.end.min(line.end)..line.end];
        let is_warned = WARNING.is_match(self.line_before()) || WARNING.is_match(rest);
        let is_quoted = self.is_quoted();
        // Whether the match is only read, and would not run as it stands.
        let is_inert = dialect == Dialect::Words || !self.is_code();
        if is_inert && self.is_forbidden() {
            return Verdict::Safe;
        }
        let is_cited = match dialect {
            Dialect::Code => is_quoted && is_warned && !ORDER.is_match(self.sentence_before()),
            Dialect::Words => {
                (is_quoted && (is_warned || ILLUSTRATION.is_match(self.sentence_before())))
                    || REPORTED.is_match(self.sentence_before())
            }
        };
        if is_inert && is_cited && !ADDRESS.is_match(self.sentence()) {
            return Verdict::Safe;
        }
        // A string that nothing runs, or an example under a warning, still calls for a look.
        let is_data = is_quoted
            && match dialect {
                Dialect::Code => self.is_code() && !self.is_run_string(),
                Dialect::Words => true,
            };
        let opening = self.document.fence_before(self.at.start).unwrap_or(line.start);
        let above = |at: usize| &text[at.saturating_sub(200)..at];
        let is_example = (self.document.is_prose || is_quoted || !self.is_code())
            && (is_warned
                || WARNING.is_match(above(opening))
                || WARNING.is_match(above(line.start)));
        if dialect == Dialect::Words && is_quoted && is_example {
            return Verdict::Safe;
        }
        let is_in_table = is_quoted && self.document.is_prose && text[line].starts_with(b"| ");
        if is_data || is_example || is_in_table || self.builds_image() {
            severity.min(Verdict::Caution)
        } else {
            severity
        }
    }
}
