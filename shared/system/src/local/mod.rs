//! What an agent decides about a System within one namespace: health, link Services, actions and changed manifests.

mod actions;
mod health;
mod links;
mod manifests;
mod parts;
#[cfg(test)]
mod tests;

pub use actions::{Signals, with_signals};
pub use health::Baseline;
pub use links::{Binding, endpoint_slices, is_link_of, link_service};
pub use manifests::{deployed, updated};
pub use parts::{Objects, Parts};
pub(crate) use parts::{declared_ports, items, pods_of};
