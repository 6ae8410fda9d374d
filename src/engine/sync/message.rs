//! The commit message: what was learned, and where.

use std::collections::HashMap;

use crate::base::text::{count, one_line, truncated};
use crate::engine::adopt::Adopted;
use crate::report::review::{Item, Status};
use crate::report::sync::{Lesson, LessonChange};
use crate::tree::diff::LineKind;

const SUBJECT_LENGTH: usize = 72;
const QUOTED_LINES: usize = 5;

/// What the adoption changes in the repository, in the review's words.
pub fn lessons(adopted: &[Adopted], items: &[Item]) -> Vec<Lesson> {
    let items: HashMap<_, _> = items.iter().map(|item| (&item.address, item)).collect();
    let mut lessons = Vec::new();
    for Adopted { address, .. } in adopted.iter().filter(|adopted| adopted.is_news) {
        let item = items.get(address);
        let change = match item.map(|item| item.status) {
            Some(Status::Removed) => LessonChange::Removed,
            Some(Status::Edited) => LessonChange::Edited,
            _ => LessonChange::Created,
        };
        let (summary, first_lines) =
            item.map(|item| (summary(item), first_lines(item))).unwrap_or_default();
        lessons.push(Lesson { address: address.clone(), change, summary, first_lines });
    }
    lessons
}

fn summary(item: &Item) -> String {
    let files = Some(item.changed_files()).filter(|files| !files.is_empty());
    let uses =
        item.counts.as_ref().map(|counts| counts.use_count as usize).filter(|uses| *uses > 0);
    let uses = uses.map(|uses| format!("used {}", count(uses, "time")));
    Vec::from_iter(files.or(item.summary.clone()).into_iter().chain(uses)).join("; ")
}

fn first_lines(item: &Item) -> Vec<String> {
    let hunks = item.files.iter().flat_map(|file| file.hunks.iter().flatten());
    let added = hunks.flat_map(|hunk| &hunk.lines).filter(|line| line.kind == LineKind::Added);
    let worded =
        added.map(|line| line.text().trim()).filter(|text| text.contains(char::is_alphanumeric));
    worded.take(QUOTED_LINES).map(str::to_owned).collect()
}

pub fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

/// The trailer by which a commit is found again, even after a rebase or a squash.
pub fn id_line(id: &str) -> String {
    format!("Sync-Id: {id}")
}

pub fn write(lessons: &[Lesson], host: &str, id: &str) -> String {
    let host = one_line(host);
    let mut subject = format!("Learned on {host}:");
    for (index, lesson) in lessons.iter().enumerate() {
        let part = format!(" {} {}", lesson.change.word(), one_line(&lesson.address.to_string()));
        if index > 0 && subject.len() + part.len() >= SUBJECT_LENGTH {
            subject += &format!(" and {} more", lessons.len() - index);
            break;
        }
        subject += if index > 0 { "," } else { "" };
        subject += &part;
    }
    let mut body = String::new();
    for lesson in lessons {
        body += &format!("{}\n", lesson.line());
        for line in &lesson.first_lines {
            body += &format!("  > {}\n", truncated(&one_line(line), SUBJECT_LENGTH));
        }
    }
    format!("{subject}\n\n{body}\nLearned-On: {host}\n{}\n", id_line(id))
}
