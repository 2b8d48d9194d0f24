//! Systems: what their specs mean, where their components go, and who is told to stop.
//!
//! Internal to Transship: these items change without notice. The crate does no I/O and reads no clock.

mod graph;
mod render;
pub mod schema;

pub use graph::Graph;
pub use render::{Fault, LinkService, Rendered, link_services, render};
