//! Which layout and palette the rows get, from what the user has asked for and what the config holds.

use serde::{Deserialize, Serialize};

use crate::style::{Layout, Palette, Style};

/// What was asked for on the command line. A part that was not mentioned is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StyleRequest {
    pub layout: Option<Layout>,
    pub palette: Option<PaletteRequest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaletteRequest {
    /// Forget any earlier choice, and follow Herdr's theme.
    Auto,
    Fixed(Palette),
}

/// What the user has chosen so far, as `gentle-sidebar-style.json` holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StyleChoice {
    pub layout: Option<Layout>,
    pub palette: Option<Palette>,
}

/// The `pi` rows that the config holds now, if they are exactly those of one of our styles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresentRows {
    Absent,
    /// The rows are in our marked block, in a file that we may write.
    Managed(Style),
    /// The user put them there by hand.
    Pasted(Style),
}

/// The background that Herdr's theme is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Light,
    DarkOrUnknown,
}

impl StyleRequest {
    /// Whether the user named a layout or a palette.
    pub fn is_explicit(self) -> bool {
        self.layout.is_some() || self.palette.is_some()
    }

    /// The choice to remember after this request.
    pub fn applied_to(self, earlier: StyleChoice) -> StyleChoice {
        let palette = match self.palette {
            Some(PaletteRequest::Fixed(palette)) => Some(palette),
            Some(PaletteRequest::Auto) => None,
            None => earlier.palette,
        };
        StyleChoice { layout: self.layout.or(earlier.layout), palette }
    }
}

/// The request wins, then the remembered choice, then the rows that are there, then Herdr's theme.
pub fn choose_style(request: StyleRequest, earlier: StyleChoice, rows: PresentRows, theme: Theme) -> Style {
    let managed = match rows {
        // Rows that the user pasted are their latest choice, and not ours to bring up to date.
        PresentRows::Pasted(pasted) => {
            let asked = request.applied_to(StyleChoice::default());
            return Style {
                layout: asked.layout.unwrap_or(pasted.layout),
                palette: asked.palette.unwrap_or(pasted.palette),
            };
        }
        PresentRows::Managed(style) => Some(style),
        PresentRows::Absent => None,
    };
    // No theme leads to rows without colour, so the user chose them, perhaps on another machine.
    let stays_uncoloured =
        request.palette.is_none() && managed.is_some_and(|style| style.palette == Palette::None);
    let choice = request.applied_to(earlier);
    let palette = match choice.palette {
        Some(palette) => palette,
        None if stays_uncoloured => Palette::None,
        None if theme == Theme::Light => Palette::Light,
        None => Palette::Dark,
    };
    Style { layout: choice.layout.or(managed.map(|style| style.layout)).unwrap_or_default(), palette }
}

/// Herdr's light themes, and the other names that it takes for them.
const LIGHT_THEMES: [&str; 15] = [
    "catppuccin-latte",
    "latte",
    "light",
    "tokyo-night-day",
    "tokyo-day",
    "tokyonight-day",
    "gruvbox-light",
    "one-light",
    "onelight",
    "solarized-light",
    "kanagawa-lotus",
    "lotus",
    "rose-pine-dawn",
    "rosepine-dawn",
    "dawn",
];

pub fn theme_named(name: &str) -> Theme {
    let name = name.to_lowercase().replace([' ', '_'], "-");
    if LIGHT_THEMES.contains(&name.as_str()) { Theme::Light } else { Theme::DarkOrUnknown }
}
