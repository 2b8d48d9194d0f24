//! The agent's own cluster, through its API server.

mod catalog;
mod contents;
mod copy;
mod halting;
mod lean;
mod namespace;
mod objects;
mod rights;
mod scan;

pub use catalog::{Catalog, Served, ago};
pub use copy::{LocalCopy, Reach};
pub use lean::{Lean, resource};
pub use objects::{ApiError, Objects, Write};
pub use rights::Rights;
pub use scan::{SCAN_BEFORE_DELETING, SCAN_LASTS};
