//! What `configure` and `setup` can choose for the user: one preference, or a whole preset.

pub mod preferences;
pub mod presets;
