//! What travels over HTTP: the public bodies, the built-in facts, and version 1 of the agent protocol.

mod agent;
mod bids;
mod bill;
mod capacity;
mod catalogue;
mod cluster_patch;
mod delivery;
mod facts;
mod findings;
mod fleet_state;
mod metering;
mod orders;
mod pods;
mod public;
mod relay;
mod systems;
mod terms;

pub use agent::*;
pub use bids::*;
pub use bill::*;
pub use capacity::*;
pub use catalogue::*;
pub use cluster_patch::*;
pub use delivery::*;
pub use facts::*;
pub use findings::*;
pub use fleet_state::*;
pub use metering::*;
pub use orders::*;
pub use pods::*;
pub use public::*;
pub use relay::*;
pub use systems::*;
pub use terms::*;
