//! The variables that tune timers and logging.

use std::time::Duration;

use crate::daemon::{self, FLOOR, Polling};
use crate::host::env::{Env, is_one, number, text};
use crate::host::state::log::Verbosity;
use crate::opener::output::WatchTimes;
use crate::producer::Tuning;
use crate::token::MAX_FINISH_LIFETIME;

impl Env {
    pub fn daemon_config(&self) -> daemon::Config {
        let default = daemon::Config::default();
        let slow = positive_ms("GENTLE_STATUS_POLL_MS").unwrap_or(default.polling.slow).max(FLOOR);
        let quiet_frames = number("GENTLE_STATUS_FAST_QUIET_FRAMES").filter(|frames| *frames > 0);
        let fast = positive_ms("GENTLE_STATUS_FAST_POLL_MS");
        let polling = Polling {
            slow,
            fast: fast.unwrap_or(default.polling.fast).clamp(FLOOR, slow),
            fast_for_any_busy_row: fast.is_some(),
            quiet_frames: quiet_frames.map_or(default.polling.quiet_frames, |frames| frames.min(100) as u32),
            fast_window: positive_ms("GENTLE_STATUS_FAST_WINDOW_MS")
                .unwrap_or(default.polling.fast_window)
                .max(FLOOR),
        };
        daemon::Config {
            polling,
            check_upstream_every: positive_ms("GENTLE_PULL_TTL_MS").unwrap_or(default.check_upstream_every),
            linger: positive_ms("GENTLE_STATUS_LINGER_MS").or(default.linger),
            ..default
        }
    }

    pub fn tuning(&self) -> Tuning {
        let default = Tuning::default();
        let five_minutes = Duration::from_secs(300);
        Tuning {
            beat: clamped_ms("GENTLE_HERDR_BEAT_MS", 100, five_minutes).unwrap_or(default.beat),
            launch_hold: clamped_ms("GENTLE_HERDR_DONE_HOLD_MS", 1000, five_minutes)
                .unwrap_or(default.launch_hold),
            unseen_cap: clamped_ms("GENTLE_DONE_UNSEEN_CAP_MS", 100, MAX_FINISH_LIFETIME)
                .unwrap_or(default.unseen_cap),
            jobs_ttl: clamped_ms("GENTLE_HERDR_JOBS_TTL_MS", 100, default.jobs_ttl)
                .unwrap_or(default.jobs_ttl),
        }
    }

    pub fn watch_times(&self) -> WatchTimes {
        let default = WatchTimes::default();
        WatchTimes {
            interval: positive_ms("GENTLE_HERDR_SESSION_WATCH_INTERVAL_MS"),
            grace: positive_ms("GENTLE_HERDR_SESSION_WATCH_GRACE_MS").unwrap_or(default.grace),
            limit: positive_ms("GENTLE_HERDR_SESSION_WATCH_MAX_MS").unwrap_or(default.limit),
        }
    }

    pub fn daemon_verbosity(&self) -> Verbosity {
        verbosity("GENTLE_STATUS_DEBUG")
    }

    pub fn producer_verbosity(&self) -> Verbosity {
        verbosity("GENTLE_HERDR_DEBUG")
    }

    pub fn traces_performance(&self) -> bool {
        matches!(text("GENTLE_PERF_TRACE").as_deref(), Some("1" | "true"))
    }
}

fn positive_ms(name: &str) -> Option<Duration> {
    number(name).filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms.unsigned_abs()))
}

fn clamped_ms(name: &str, least_ms: i64, most: Duration) -> Option<Duration> {
    number(name).map(|ms| Duration::from_millis(ms.max(least_ms).unsigned_abs()).min(most))
}

fn verbosity(variable: &str) -> Verbosity {
    if is_one(variable) { Verbosity::Debug } else { Verbosity::Normal }
}
