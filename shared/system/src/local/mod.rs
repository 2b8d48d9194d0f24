//! What an agent decides about a System within one namespace: health, link Services, actions and changed manifests.

mod actions;
pub(crate) mod hazards;
mod health;
mod links;
mod manifests;
mod parts;
#[cfg(test)]
mod tests;

pub use actions::{Signals, with_signals};
pub use hazards::RECORDS;
pub use health::Baseline;
pub use links::{Binding, endpoint_slices, is_link, is_link_of, link_service};
pub(crate) use manifests::marked;
pub use manifests::{deployed, having_run, is_due, renaming, updated};
pub use parts::{Objects, Parts};
pub(crate) use parts::{declared_ports, items, pods_of};
