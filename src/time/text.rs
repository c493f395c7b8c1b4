//! Times and spans as people read and type them.

use std::time::Duration;

use crate::time::clock::{ClockStep, Wall};

/// How far the user's clock is ahead of UTC, if that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zone {
    minutes: Option<i64>,
}

impl Zone {
    /// From the likes of `+0530`.
    pub fn parse(offset: &str) -> Zone {
        Zone { minutes: offset.parse::<i16>().ok().map(|it| i64::from(it / 100 * 60 + it % 100)) }
    }

    /// Such as `14:05`, with the date if that is most of a day away. A minute that has begun counts.
    pub fn clock_text(self, at: Wall, now: Wall) -> String {
        let shift = ClockStep { millis: self.minutes.unwrap_or(0) * 60_000 + 59_999 };
        let iso = at.shifted(shift).iso();
        let (date, time) = iso.split_once('T').unwrap_or_default();
        let date =
            if at.since(now) > Duration::from_secs(20 * 3600) { format!("{date} ") } else { String::new() };
        format!(
            "{date}{}{}",
            time.get(..5).unwrap_or_default(),
            if self.minutes.is_none() { " UTC" } else { "" }
        )
    }
}

/// Reads the likes of `90s`, `10m`, `1h30m` and `2d`. A bare number is seconds.
pub fn parse_span(typed: &str) -> Option<Duration> {
    let mut total: Option<Duration> = None;
    for part in typed.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
        let number = part.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = match &part[number.len()..] {
            "" if total.is_none() => 1.0,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            "d" => 86_400.0,
            _ => return None,
        };
        let span = Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit).ok()?;
        total = Some(total.unwrap_or_default().checked_add(span)?);
    }
    total
}

/// Such as `<1m`, `12m` or `3h`.
pub fn span_text(span: Duration) -> String {
    age_text(span).unwrap_or_else(|| "<1m".to_owned())
}

/// An age in whole minutes, or in whole hours from the first hour. Under a minute there is none.
pub fn age_text(span: Duration) -> Option<String> {
    match span.as_secs() / 60 {
        0 => None,
        minutes @ 1..60 => Some(format!("{minutes}m")),
        minutes => Some(format!("{}h", minutes / 60)),
    }
}

/// How long it is until [`age_text`] writes something else.
pub fn age_changes_in(span: Duration) -> Duration {
    let step_secs = if span.as_secs() < 3600 { 60 } else { 3600 };
    Duration::from_secs((span.as_secs() / step_secs + 1) * step_secs) - span
}
