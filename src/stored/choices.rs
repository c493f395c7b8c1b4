//! The small files that hold the user's choices, and the record of what we changed for them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::stored::versioned;
use crate::time::Wall;
use crate::wire::{from_json, json_line};

/// The position that the user puts one of the two switches in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
}

/// Whether the sidebar is switched on, as `gentle-sidebar-mode.json` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SidebarMode {
    /// There is no file, which means on.
    Unset,
    Enabled,
    Disabled,
    /// Counts as off: a damaged file must not undo the user's choice.
    Malformed,
}

#[derive(Serialize, Deserialize)]
struct ModeFile {
    enabled: bool,
}

impl SidebarMode {
    pub fn parse(bytes: &[u8]) -> SidebarMode {
        match versioned::parse(bytes) {
            Ok(ModeFile { enabled: true }) => Self::Enabled,
            Ok(ModeFile { enabled: false }) => Self::Disabled,
            Err(_) => Self::Malformed,
        }
    }

    pub fn format(switch: Switch) -> Vec<u8> {
        versioned::format(&ModeFile { enabled: switch == Switch::On })
    }

    pub fn is_on(self) -> bool {
        matches!(self, Self::Unset | Self::Enabled)
    }
}

/// Whether the phone is switched on, as `gentle-moshi.json` says. Anything but a plain `true` is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct MoshiFlag {
    pub enabled: bool,
    version: Option<u32>,
}

impl MoshiFlag {
    pub fn parse(bytes: &[u8]) -> MoshiFlag {
        from_json(bytes).unwrap_or_default()
    }

    pub fn format(switch: Switch, now: Wall) -> Vec<u8> {
        let enabled = switch == Switch::On;
        json_line(&json!({ "enabled": enabled, "updatedAt": now.iso(), "version": versioned::VERSION }))
    }

    /// The Node plugin writes no version, and keeps no record of the exclusion that it adds.
    pub fn enabled_by_node_plugin(self) -> bool {
        self.enabled && self.version.is_none()
    }
}

/// Proof that we added `entry` to a settings file, and so may take it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ownership {
    pub entry: String,
    /// The file's real path.
    pub settings: String,
    /// The user had an empty list there, which removal leaves in place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_list: bool,
}
