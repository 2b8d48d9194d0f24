//! Version 1 of the agent protocol, as `transship_api::wire` describes it.

pub mod join;
pub mod relay;
pub mod schemas;
pub mod session;
pub mod snapshots;
