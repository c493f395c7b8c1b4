//! Reading the clocks.

use rustix::time::{ClockId, Timespec, clock_gettime};

use crate::time::{Boot, Now, Wall};

pub fn now() -> Now {
    Now { wall: Wall(micros(clock_gettime(ClockId::Realtime)) / 1000), boot: boot() }
}

pub fn boot() -> Boot {
    Boot(micros(clock_gettime(ClockId::Boottime)))
}

fn micros(time: Timespec) -> u64 {
    time.tv_sec.saturating_mul(1_000_000).saturating_add(time.tv_nsec / 1000).try_into().unwrap_or(0)
}

/// Differs with each start of the machine. It is empty where `/proc` is hidden.
pub fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}
