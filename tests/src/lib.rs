//! Local Kubernetes clusters, and Transship running on them, for tests, the demo and benchmarks.

pub mod autoscaler;
pub mod bench;
pub mod browser;
pub mod chaos;
pub mod charts;
pub mod demo;
pub mod fleet;
pub mod hub_api;
pub mod manual;
pub mod operators;
pub mod pki;
pub mod ports;
pub mod process;
pub mod rig;
pub mod tiers;
pub mod tree;
pub mod wait;
pub mod walkthrough;
pub mod web;
