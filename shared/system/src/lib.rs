//! Systems: what their specs mean, where their components go, and who is told to stop.
//!
//! Internal to Transship: these items change without notice. The crate does no I/O and reads no clock.

mod conditions;
#[cfg(test)]
mod fixtures;
mod graph;
pub mod local;
mod observe;
mod plan;
pub mod recognition;
mod regulate;
mod render;
pub mod schema;
mod search;
mod situation;
mod step;
mod wiring;

pub use graph::Graph;
pub use plan::bytes;
pub use render::{Fault, LinkService, Rendered, link_services, plain_manifests, render};
pub use situation::{Connection, Fleet, Part, Situation};
pub use step::{Outcome, step, unclean};
pub use wiring::clean_up;
