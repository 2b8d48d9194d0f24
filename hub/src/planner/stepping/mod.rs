//! When an application is stepped, what its step sees, and how the outcome is stored.

pub(super) mod concerned;
pub(super) mod conflicts;
mod holding_back;
pub(super) mod queueing;
pub(super) mod reconcile;
pub(super) mod waking;
pub(super) mod world;
