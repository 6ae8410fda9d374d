//! The recurring schedules that Hermes takes, in one spelling each.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::base::error::{Error, Result};

const FIELDS: [(&str, RangeInclusive<u8>); 5] = [
    ("minute", 0..=59),
    ("hour", 0..=23),
    ("day of the month", 1..=31),
    ("month", 1..=12),
    ("day of the week", 0..=7),
];

/// `every 120m`, or five cron fields. Hermes deletes a one-shot job when it has run, so one
/// that was declared would run again after each apply.
pub fn parse_schedule(text: &str) -> Result<String> {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    match words[..] {
        ["every", ref length @ ..] if let Some(minutes) = minutes(&length.join(" ")) => {
            Ok(format!("every {minutes}m"))
        }
        [_, _, days, months, _] => {
            for (field, (name, range)) in words.iter().zip(FIELDS) {
                check_field(field, name, range)?;
            }
            if never_comes(days, months) {
                return Err(Error::new(format!("`{text}` names a date that never comes"))
                    .help("choose a day that the month has"));
            }
            Ok(words.join(" "))
        }
        _ => Err(Error::new(format!("`{text}` is not a recurring schedule"))
            .help("use `every 30m`, `every 2h`, `every 1d`, or five cron fields: `0 9 * * 1-5`")),
    }
}

fn minutes(length: &str) -> Option<u32> {
    let (number, unit) = length.split_at(length.find(|c: char| !c.is_ascii_digit())?);
    let size = match unit.trim() {
        "m" | "min" | "mins" | "minute" | "minutes" => 1,
        "h" | "hr" | "hrs" | "hour" | "hours" => 60,
        "d" | "day" | "days" => 24 * 60,
        _ => return None,
    };
    // Python's dates end with the year 9999, and Hermes adds the interval to today's.
    const CENTURY: u32 = 100 * 365 * 24 * 60;
    number.parse::<u32>().ok()?.checked_mul(size).filter(|total| (1..=CENTURY).contains(total))
}

fn check_field(field: &str, name: &str, range: RangeInclusive<u8>) -> Result<()> {
    let number = |text: &str| if text.starts_with('+') { None } else { text.parse::<u8>().ok() };
    let is_value = |text| number(text).is_some_and(|value| range.contains(&value));
    let is_valid = field.split(',').all(|item| {
        let (span, step) = item.split_once('/').unwrap_or((item, "1"));
        let (from, to) = span.split_once('-').unwrap_or((span, span));
        number(step).is_some_and(|step| step > 0) && (span == "*" || is_value(from) && is_value(to))
    });
    if is_valid {
        return Ok(());
    }
    Err(Error::new(format!("`{field}` is not a valid {name} in a schedule")).help(format!(
        "use `*` or numbers from {} to {}, with `,`, `-` and `/`",
        range.start(),
        range.end()
    )))
}

/// Whether no month has any of the days, as with the 30th of February.
/// On such a schedule, Hermes's scheduler raises an error.
fn never_comes(days: &str, months: &str) -> bool {
    let is_past_the_end = |day: &str, month: &str| {
        let days = day.split('-').map(|day| day.parse::<u8>().ok()).collect::<Option<Vec<_>>>();
        let first = days.filter(|days| days.is_sorted()).and_then(|days| days.first().copied());
        matches!((first, month.parse()), (Some(30..), Ok(2)) | (Some(31), Ok(4 | 6 | 9 | 11)))
    };
    days.split(',').all(|day| months.split(',').all(|month| is_past_the_end(day, month)))
}

/// Hermes keeps a schedule as an object, and never fires one that is a string.
pub fn to_json(schedule: &str) -> Value {
    match schedule.strip_prefix("every ").and_then(minutes) {
        Some(minutes) => json!({ "kind": "interval", "minutes": minutes, "display": schedule }),
        None => json!({ "kind": "cron", "expr": schedule, "display": schedule }),
    }
}

/// The spelling of [`parse_schedule`], or for any other kind what Hermes shows.
pub fn from_json(schedule: &Value) -> String {
    let text = |key: &str| schedule[key].as_str().unwrap_or_default();
    match text("kind") {
        "interval" => format!("every {}m", schedule["minutes"]),
        "cron" => text("expr").split_whitespace().collect::<Vec<_>>().join(" "),
        _ => text("display").to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_schedule_has_one_spelling() {
        for (text, canonical) in [
            ("Every 2 Hours", "every 120m"),
            (" every 1d", "every 1440m"),
            ("*/15  22-2\t1,15 * 7", "*/15 22-2 1,15 * 7"),
            ("0 0 29 2 *", "0 0 29 2 *"),
        ] {
            assert_eq!(parse_schedule(text).unwrap(), canonical);
            assert_eq!(from_json(&to_json(canonical)), canonical);
        }
    }

    #[test]
    fn what_would_not_recur_is_refused() {
        let schedules = "|2h|2027-01-01T09:00|every 0m|every 30s|every 99999999d|@daily|* * * *\
            |60 * * * *|* * 0 * *|*/0 * * * *|1, * * * *|+1 * * * *|0 9 * * mon|0 0 30-31 2 *";
        for text in schedules.split('|') {
            assert!(parse_schedule(text).is_err(), "{text}");
        }
    }
}
