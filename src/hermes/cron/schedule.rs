//! The recurring schedules that Hermes takes, in one spelling each.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};

const FIELDS: [(&str, RangeInclusive<u8>); 5] = [
    ("minute", 0..=59),
    ("hour", 0..=23),
    ("day of the month", 1..=31),
    ("month", 1..=12),
    ("day of the week", 0..=7),
];

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// From cron's day 0.
const DAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/// Every version of Hermes reads the result: `every 120m`, or five cron fields. Hermes deletes a one-shot job when it has run, so one
/// that was declared would run again after each apply.
pub fn parse_schedule(text: &str) -> Result<String> {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let phrase = words.strip_prefix(&["every"]).unwrap_or(&words).join(" ");
    if let Some(minutes) = minutes(&phrase) {
        return Ok(format!("every {minutes}m"));
    }
    if let Some(fields) = days_and_time(&phrase) {
        return Ok(fields);
    }
    let numbered = with_numbers(&lower);
    let words: Vec<&str> = numbered.split(' ').collect();
    match words[..] {
        [first, _, days, months, _] if first != "every" => {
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
            .help("use `every 2h`, `every monday 9am`, or five cron fields: `0 9 * * 1-5`")),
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
    let number: u32 = if number.is_empty() { 1 } else { number.parse().ok()? };
    number.checked_mul(size).filter(|total| (1..=CENTURY).contains(total))
}

/// The cron fields for a phrase such as `monday and friday at 9:30am`.
fn days_and_time(phrase: &str) -> Option<String> {
    let words: Vec<&str> =
        phrase.split([' ', ',']).filter(|word| !["", "and"].contains(word)).collect();
    let (days, rest) = match *words.first()? {
        "day" | "daily" | "everyday" => ("*".to_owned(), &words[1..]),
        "weekday" | "weekdays" => ("1-5".to_owned(), &words[1..]),
        "weekend" | "weekends" => ("0,6".to_owned(), &words[1..]),
        _ => {
            let named: Vec<usize> = words.iter().map_while(|word| day_number(word)).collect();
            let distinct: IndexSet<String> = named.iter().map(usize::to_string).collect();
            (Vec::from_iter(distinct).join(","), &words[named.len()..])
        }
    };
    let (hour, minute) = time_of_day(&rest.strip_prefix(&["at"]).unwrap_or(rest).concat())?;
    if days.is_empty() { None } else { Some(format!("{minute} {hour} * * {days}")) }
}

/// A day's name may be cut to three letters or more.
fn day_number(word: &str) -> Option<usize> {
    let word = if word == "weds" { "wed" } else { word };
    DAYS.iter().position(|day| word.len() >= 3 && day.starts_with(word))
}

/// The hour and minute of `9am`, `9:30pm`, `14:00`, `7` or `noon`.
fn time_of_day(text: &str) -> Option<(u8, u8)> {
    match text {
        "noon" | "midday" => return Some((12, 0)),
        "midnight" => return Some((0, 0)),
        _ => {}
    }
    let (clock, half) = text.split_at(text.find(['a', 'p']).unwrap_or(text.len()));
    let (hour, minute) = clock.split_once(':').unwrap_or((clock, "00"));
    if hour.len() > 2 || minute.len() != 2 || clock.contains('+') {
        return None;
    }
    let hour = match (hour.parse::<u8>().ok()?, half) {
        (hour @ 0..=23, "") => hour,
        (hour @ 1..=12, "am") => hour % 12,
        (hour @ 1..=12, "pm") => hour % 12 + 12,
        _ => return None,
    };
    Some((hour, minute.parse().ok().filter(|minute| *minute < 60)?))
}

/// Cron fields, one space apart, with numbers for the names of months and days.
fn with_numbers(expression: &str) -> String {
    let mut fields: Vec<String> = expression.split_whitespace().map(str::to_owned).collect();
    if let [_, _, _, months, days] = &mut fields[..] {
        *months = numbered(months, &MONTHS, 1);
        *days = numbered(days, &DAYS, 0);
    }
    fields.join(" ")
}

/// Replaces the first three letters of each of `names` with its number, counted from `first`.
fn numbered(field: &str, names: &[&str], first: usize) -> String {
    let mut result = String::new();
    for part in field.split_inclusive([',', '-', '/']) {
        let word = part.trim_end_matches([',', '-', '/']);
        match names.iter().position(|name| name[..3].eq_ignore_ascii_case(word)) {
            Some(at) => result += &part.replace(word, &(first + at).to_string()),
            None => result += part,
        }
    }
    result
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
        "cron" => with_numbers(text("expr")),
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
            ("30m", "every 30m"),
            ("every hour", "every 60m"),
            ("0 9 * Jan,DEC MON-FRI", "0 9 * 1,12 1-5"),
            ("every monday 9am", "0 9 * * 1"),
            ("every Tues, thursday and tue at 12:05 am", "5 0 * * 2,4"),
            ("weekdays at 6:30pm", "30 18 * * 1-5"),
            ("every day at noon", "0 12 * * *"),
        ] {
            assert_eq!(parse_schedule(text).unwrap(), canonical);
            assert_eq!(from_json(&to_json(canonical)), canonical);
        }
    }

    #[test]
    fn what_would_not_recur_is_refused() {
        let schedules = "|in 2h|every monday|9am|every day 13pm|every day 9:5|0 0 30 feb *|2027-01-01T09:00|every 0m|every 30s|every 99999999d|@daily|* * * *\
            |60 * * * *|* * 0 * *|*/0 * * * *|1, * * * *|+1 * * * *|0 9 * * jan|0 0 30-31 2 *";
        for text in schedules.split('|') {
            assert!(parse_schedule(text).is_err(), "{text}");
        }
    }
}
