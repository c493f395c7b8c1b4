//! Layouts and colours of the sidebar rows.

pub mod choice;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::token::cell::State;

/// Which cell goes on which row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// The word and the changes share row 2.
    #[default]
    Default,
    /// The word and its age on row 2, the changes on row 3.
    Roomy,
    /// One row, with the word, its age and the agent's name.
    Compact,
}

/// A colour for each hue, suited to a dark or a light background; or no colour at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Palette {
    #[default]
    Dark,
    Light,
    None,
}

/// Everything that the user can choose about how the rows look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub layout: Layout,
    pub palette: Palette,
}

impl Style {
    pub fn all() -> impl Iterator<Item = Style> {
        let palettes = [Palette::Dark, Palette::Light, Palette::None];
        [Layout::Default, Layout::Roomy, Layout::Compact]
            .into_iter()
            .flat_map(move |layout| palettes.map(|palette| Style { layout, palette }))
    }
}

/// A colour by name. The palette says which shade of it is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hue {
    Amber,
    Pink,
    Blue,
    Teal,
    Purple,
    Orange,
    Red,
    Green,
    Grey,
}

impl Hue {
    pub const ADDED: Hue = Hue::Green;
    pub const DELETED: Hue = Hue::Red;
    pub const BEHIND: Hue = Hue::Blue;
    pub const AGE: Hue = Hue::Grey;

    pub fn of(state: State) -> Hue {
        match state {
            State::Working | State::Worker => Hue::Amber,
            State::Orchestrating => Hue::Pink,
            State::Explorer | State::Review => Hue::Blue,
            State::Verify => Hue::Teal,
            State::Judge => Hue::Purple,
            State::Ask => Hue::Orange,
            State::Error => Hue::Red,
            State::Done => Hue::Green,
            State::Idle => Hue::Grey,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

impl Palette {
    /// The light colours reach 4.5 to 1 on every row background of Herdr's light themes.
    pub fn colour(self, hue: Hue) -> Option<Rgb> {
        let (dark, light): (u32, u32) = match hue {
            Hue::Amber => (0xf9e2af, 0x6b4e00),
            Hue::Pink => (0xf5c2e7, 0x9c1670),
            Hue::Blue => (0x89b4fa, 0x1549b5),
            Hue::Teal => (0x94e2d5, 0x005c5c),
            Hue::Purple => (0xcba6f7, 0x6a2bbd),
            Hue::Orange => (0xfab387, 0x8f3700),
            Hue::Red => (0xf38ba8, 0xa80f2d),
            Hue::Green => (0xa6e3a1, 0x1c5f16),
            Hue::Grey => (0x7c7f93, 0x505266),
        };
        let shade = match self {
            Palette::Dark => dark,
            Palette::Light => light,
            Palette::None => return None,
        };
        let [_, red, green, blue] = shade.to_be_bytes();
        Some(Rgb(red, green, blue))
    }
}

/// [`Palette::None`] paints nothing.
pub fn paint(palette: Palette, hue: Hue, text: &str) -> String {
    match palette.colour(hue) {
        Some(Rgb(red, green, blue)) if !text.is_empty() => {
            format!("\x1b[38;2;{red};{green};{blue}m{text}\x1b[39m")
        }
        _ => text.to_owned(),
    }
}

pub fn bold(palette: Palette, text: &str) -> String {
    if palette == Palette::None { text.to_owned() } else { format!("\x1b[1m{text}\x1b[22m") }
}
