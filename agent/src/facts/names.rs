//! The names of the built-in facts, and the share of the hub's limit that each may take.

use transship_api::wire::{OPEN_NAMESPACES_FACT, WORKLOADS_FACT};

use super::{ADDITIONAL, SETTINGS};

pub const AGENT_VERSION: &str = "agentVersion";
pub const APIS: &str = transship_api::wire::APIS_FACT;
pub const CUSTOM_KINDS: &str = transship_api::wire::CUSTOM_KINDS_FACT;
pub const DISTRIBUTION: &str = "distribution";
pub const INGRESS_CLASSES: &str = "ingressClasses";
pub const INGRESS_HOSTS: &str = "ingressHosts";
pub const KUBERNETES_VERSION: &str = "kubernetesVersion";
pub const LATENCY: &str = "latency";
pub const NODE_COUNT: &str = "nodeCount";
pub const NODE_POOLS: &str = "nodePools";
pub const NODES: &str = "nodes";
pub const OPENSHIFT_OAUTH_ROUTE: &str = "openshiftOAuthRoute";
pub const OPENSHIFT_VERSION: &str = "openshiftVersion";
pub const PROVIDER: &str = "provider";
pub const REGIONS: &str = "regions";
pub const ROUTE_HOSTS: &str = "routeHosts";
pub const RUNTIME_CLASSES: &str = "runtimeClasses";
pub const STORAGE_CLASSES: &str = "storageClasses";
pub const ZONES: &str = "zones";

/// The names of the owner's facts. It is how an agent that starts knows which ones are its to remove.
pub const OWNED: &str = "ownerFacts";
pub const STALE: &str = transship_api::wire::STALE_FACTS;
pub const TRUNCATED: &str = transship_api::wire::TRUNCATED_FACTS;

/// No fact. It is the key in `staleFacts` for what quotes are made from.
pub const FREE_ROOM: &str = "freeRoom";

/// The hub needs these to know where an application may be.
pub const NEEDED_FOR_SAFETY: [&str; 2] = [OPEN_NAMESPACES_FACT, WORKLOADS_FACT];
/// These describe the other facts. The two ConfigMaps' names appear only as keys in `staleFacts`.
pub const BOOKKEEPING: [&str; 6] = [OWNED, STALE, TRUNCATED, SETTINGS, ADDITIONAL, FREE_ROOM];
/// A private cluster withholds these.
pub const FROM_NODES: [&str; 6] = [NODES, NODE_COUNT, NODE_POOLS, PROVIDER, REGIONS, ZONES];
pub const COLLECTED: [&str; 12] = [
    AGENT_VERSION,
    APIS,
    CUSTOM_KINDS,
    DISTRIBUTION,
    INGRESS_CLASSES,
    KUBERNETES_VERSION,
    LATENCY,
    OPENSHIFT_OAUTH_ROUTE,
    OPENSHIFT_VERSION,
    ROUTE_HOSTS,
    RUNTIME_CLASSES,
    STORAGE_CLASSES,
];

pub const WORKLOADS_BYTES: usize = 256 << 10;
pub const NODES_BYTES: usize = 192 << 10;
pub const POOLS_BYTES: usize = 96 << 10;
/// For each of the two lists of hosts.
pub const HOSTS_BYTES: usize = 64 << 10;
/// About 500 versions of kinds.
pub const CUSTOM_KINDS_BYTES: usize = 64 << 10;
/// For each of the six other lists.
pub const LIST_BYTES: usize = 16 << 10;
/// For all of the owner's facts together.
pub const OWNERS_BYTES: usize = 128 << 10;

// The rest is for the small facts, the bookkeeping, and what others patch in.
const _: () = assert!(
    WORKLOADS_BYTES + NODES_BYTES + POOLS_BYTES + 2 * HOSTS_BYTES + CUSTOM_KINDS_BYTES + 6 * LIST_BYTES + OWNERS_BYTES
        <= transship_api::limits::FACTS_BYTES * 15 / 16
);

pub fn is_built_in(name: &str) -> bool {
    let all: [&[&str]; 5] = [&NEEDED_FOR_SAFETY, &BOOKKEEPING, &FROM_NODES, &COLLECTED, &[INGRESS_HOSTS]];
    all.iter().any(|names| names.contains(&name))
}
