//! From a pane's tokens to its word and cells. The daemon, the board and `trace` all use this.

pub mod assess;
pub mod name;
pub mod reduce;
pub mod render;

pub use assess::{Assessment, Background};
pub use reduce::{Row, Rule};
pub use render::{Clear, Extras, Rewrite, RowTokens, project, shown_behind};
