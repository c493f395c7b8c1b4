//! The two clocks. Wall time goes on the wire; every deadline is in boot time, which never steps
//! and keeps counting through a suspend.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Unix milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wall(pub u64);

/// Microseconds since the machine started. The same in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Boot(pub u64);

/// One reading of both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    pub wall: Wall,
    pub boot: Boot,
}

impl Wall {
    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Wall) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn shifted(self, step: ClockStep) -> Wall {
        Wall(self.0.saturating_add_signed(step.millis))
    }

    /// As JavaScript's `toISOString` writes it.
    pub fn iso(self) -> String {
        let days = self.0 / 86_400_000;
        let of_day = self.0 % 86_400_000;
        // Counting years from 1 March puts the leap day last; 400 years are 146,097 days.
        let era = (days + 719_468) / 146_097;
        let of_era = (days + 719_468) % 146_097;
        let year_of_era = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
        let of_year = of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let from_march = (5 * of_year + 2) / 153;
        let day = of_year - (153 * from_march + 2) / 5 + 1;
        let month = (from_march + 2) % 12 + 1;
        let year = era * 400 + year_of_era + u64::from(month <= 2);
        let hour = of_day / 3_600_000;
        let minute = of_day / 60_000 % 60;
        let second = of_day / 1000 % 60;
        let milli = of_day % 1000;
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z")
    }
}

impl Boot {
    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Boot) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    pub fn before(self, span: Duration) -> Boot {
        Boot(self.0.saturating_sub(span.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}

impl Add<Duration> for Wall {
    type Output = Wall;
    fn add(self, span: Duration) -> Wall {
        Wall(self.0.saturating_add(span.as_millis().try_into().unwrap_or(u64::MAX)))
    }
}

impl Add<Duration> for Boot {
    type Output = Boot;
    fn add(self, span: Duration) -> Boot {
        Boot(self.0.saturating_add(span.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}

impl Now {
    /// The wall time of an earlier moment, to the second, so that it is the same each time it is asked for.
    pub fn second_of(self, moment: Boot) -> Wall {
        let ms = self.wall.0.saturating_sub(self.boot.since(moment).as_millis() as u64);
        Wall(ms - ms % 1000)
    }

    /// When the wall clock will read `wall`, if nobody sets it.
    pub fn boot_at(self, wall: Wall) -> Boot {
        self.boot + wall.since(self.wall)
    }
}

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

/// When something happened. The time since the machine started lets a reader undo a step of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Wall,
    /// `None` once the machine has been started again.
    pub up: Option<Boot>,
}

impl Moment {
    pub fn of(now: Now) -> Moment {
        Moment { at: now.wall, up: Some(now.boot) }
    }

    /// As today's clock would have read then. It moves by whole seconds, so that each reading gives the same.
    pub fn correct(&mut self, now: Now) {
        let Some(boot) = self.up else { return };
        let mut watch = ClockWatch::default();
        watch.step(Now { wall: self.at, boot });
        if let Some(ClockStep { millis }) = watch.step(now) {
            self.at =
                self.at.shifted(ClockStep { millis: millis.saturating_add(500).div_euclid(1000) * 1000 });
        }
    }
}

/// When something is to be done. `Now` sorts before every time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    #[default]
    Now,
    At(Boot),
}

impl Due {
    pub fn has_come(self, now: Boot) -> bool {
        self <= Due::At(now)
    }

    /// The time for a driver to sleep until. For `Now` it is the machine's start, which has always passed.
    pub fn deadline(self) -> Boot {
        match self {
            Due::Now => Boot::default(),
            Due::At(at) => at,
        }
    }
}

/// Work that begins once it is wanted, one piece at a time, and no sooner than a gap after the last.
#[derive(Debug)]
pub struct Paced<T> {
    pub wanted: Option<Due>,
    /// What identifies the piece that is under way.
    pub in_flight: Option<T>,
    pub last_began: Option<Boot>,
}

impl<T> Default for Paced<T> {
    fn default() -> Self {
        Paced { wanted: None, in_flight: None, last_began: None }
    }
}

impl<T> Paced<T> {
    pub fn wanted_now() -> Self {
        Paced { wanted: Some(Due::Now), ..Paced::default() }
    }

    pub fn next(&self, gap: Duration) -> Option<Due> {
        let not_before = self.last_began.map_or(Due::Now, |began| Due::At(began + gap));
        if self.in_flight.is_some() { None } else { Some(self.wanted?.max(not_before)) }
    }

    pub fn is_due(&self, now: Boot, gap: Duration) -> bool {
        self.next(gap).is_some_and(|due| due.has_come(now))
    }

    pub fn begin(&mut self, now: Boot, piece: T) {
        *self = Paced { wanted: None, in_flight: Some(piece), last_began: Some(now) };
    }
}

/// The first of the deadlines that are set.
pub fn earliest(deadlines: impl IntoIterator<Item = Option<Boot>>) -> Option<Boot> {
    deadlines.into_iter().flatten().min()
}

/// Clears `timer` and says so if it has run out.
pub fn take_due(timer: &mut Option<Boot>, now: Boot) -> bool {
    let is_due = timer.is_some_and(|at| at <= now);
    if is_due {
        *timer = None;
    }
    is_due
}

/// Pauses that double after each failure, up to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Backoff {
        Backoff { first, longest, failures: 0 }
    }

    /// For a caller whose count is stored, or serves something else too.
    pub fn pause_after(self, failures: u32) -> Duration {
        self.first.saturating_mul(2u32.saturating_pow(failures)).min(self.longest)
    }

    /// Counts a failure, and gives the pause that follows it.
    pub fn next_pause(&mut self) -> Duration {
        let pause = self.pause_after(self.failures);
        self.failures = self.failures.saturating_add(1);
        pause
    }

    pub fn failures(self) -> u32 {
        self.failures
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

/// How far someone moved the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockStep {
    millis: i64,
}

impl ClockStep {
    /// From another machine's clock to ours. What the way here can explain counts as none.
    pub fn between(theirs: Wall, ours: Wall) -> ClockStep {
        let millis = ours.0.cast_signed().saturating_sub(theirs.0.cast_signed());
        ClockStep { millis: if millis.unsigned_abs() < ClockWatch::NOTICEABLE_MS { 0 } else { millis } }
    }
}

/// Notices the wall clock being set, by comparing it with the boot clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ClockWatch {
    offset_ms: Option<i64>,
}

impl ClockWatch {
    /// Smaller moves fit inside the slack between a token's lifetime and its ceiling.
    const NOTICEABLE_MS: u64 = 2000;

    pub fn step(&mut self, now: Now) -> Option<ClockStep> {
        let offset = now.wall.0.cast_signed().wrapping_sub((now.boot.0 / 1000).cast_signed());
        let previous = self.offset_ms.replace(offset)?;
        let millis = offset.wrapping_sub(previous);
        (millis.unsigned_abs() >= Self::NOTICEABLE_MS).then_some(ClockStep { millis })
    }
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
