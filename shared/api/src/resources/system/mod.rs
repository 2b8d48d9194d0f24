//! `System`: components, the links between them, and what the hub has made of both.

mod catalogue;
mod kind_schema;
mod network;
mod spec;
mod status;

pub use catalogue::*;
pub use kind_schema::*;
pub use network::*;
pub use spec::*;
pub use status::*;

/// On what a System has made, in the hub and in the clusters: that System's name.
pub const SYSTEM_LABEL: &str = "transship.dev/system";
/// On an object that a System deployed: the manifest that was last applied to it, as JSON.
pub const FROM_MANIFEST: &str = "transship.dev/from-manifest";
