//! What the pages show. Each view checks the user's right to the resources that it is made from.

pub mod applications;
pub mod audit;
mod cluster_row;
pub mod costs;
pub mod fleet;
pub mod moves;
pub mod namespaces;
mod search;
mod sight;
pub mod systems;

use kube::Resource;

/// Without the record of who wrote which field, which is large.
pub fn lean<K: Resource>(mut object: K) -> K {
    object.meta_mut().managed_fields = None;
    object
}
