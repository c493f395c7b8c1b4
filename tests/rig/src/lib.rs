//! A stand-in Herdr, and throwaway worlds to run the product in.
//!
//! Nothing here uses the product's own code, so that a wrong belief about Herdr is not shared by
//! construction. Failing is how a test reports, so these functions panic rather than return errors.

pub mod cli;
pub mod client;
pub mod facts;
pub mod model;
pub mod moshi;
pub mod pi;
pub mod procs;
mod server;
pub mod ssh;
pub mod terminal;
pub mod world;
