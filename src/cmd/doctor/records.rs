//! Whether the producers can keep their records. Without one, the inbox knows only what the row does.

use crate::cmd::doctor::report::{Check, Report};
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::state::records::{self, Listed};
use crate::stored::record::{Extent, Writer};
use crate::sys::file::{Durability, Staged};

/// A full disk may still have room inside a block that is in use.
const PROBE_BYTES: usize = 8192;

pub fn check_records(env: &Env, report: &mut Report) {
    let folder = &env.state.server;
    let remedy = format!("make room in {}, and see that you may write there", shown(folder));
    if folder.exists()
        && let Err(error) = Staged::new(&folder.join("probe"), &[0; PROBE_BYTES], 0o600, Durability::Cached)
    {
        let message =
            format!("nothing can be stored ({error}), so the inbox, `log` and `wait` go by the rows alone");
        return report.warn(Check::Records, message, remedy);
    }
    let boot = records::this_boot();
    for listed in records::list(&env.state).iter().filter_map(|path| Listed::of(path)) {
        let path = shown(&listed.path);
        match listed.read(Extent::Whole, boot) {
            Some(kept) if kept.writer == Writer::Failing => {
                report.warn(
                    Check::Records,
                    format!("the record {path} could not be written, and is behind"),
                    &remedy,
                );
            }
            None if listed.path.exists() => {
                report.info(Check::Records, format!("the record {path} cannot be read, and is ignored"))
            }
            _ => {}
        }
    }
}
