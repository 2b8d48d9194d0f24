//! What operators do: brakes, the audit trail, several replicas, backups, monitoring and finding faults.

mod audit;
mod backup;
mod brakes;
mod classifier;
mod clusters;
mod doctor;
mod logs;
mod monitoring;
mod replicas;
mod shells;
