//! The custom resources of `transship.dev/v1alpha1`.

mod application;
mod audit;
mod classification;
mod cluster;
mod condition;
mod cut_over;
mod definitions;
mod economy;
mod fitting;
mod fleet;
mod migration;
mod node_pool;
mod parcel;
mod policy;
mod prices;
mod quoting;
mod release;
mod requires;
mod site;
mod system;
mod webhook;

pub use application::*;
pub use audit::*;
pub use classification::*;
pub use cluster::*;
pub use condition::*;
pub use cut_over::*;
pub use definitions::definitions;
pub use economy::*;
pub use fitting::*;
pub use fleet::*;
pub use migration::*;
pub use node_pool::*;
pub use parcel::*;
pub use policy::*;
pub use prices::*;
pub use quoting::*;
pub use release::*;
pub use requires::*;
pub use site::*;
pub use system::*;
pub use webhook::*;

pub const GROUP: &str = "transship.dev";
