//! End-to-end tests. They share one fleet and one rig; `cargo xtask test` starts the fleet around them.

mod api;
mod arrival;
mod catalogue;
mod chaos;
mod charts;
mod compatibility;
mod console;
mod costs;
mod delivery;
mod examples;
mod facts;
mod fleet;
mod joiner;
mod manual;
mod moves;
mod objects;
mod operations;
mod reports;
mod residency;
mod rig;
mod subject;
mod systems;
mod traffic;
mod trust;
mod volumes;
mod watching;
