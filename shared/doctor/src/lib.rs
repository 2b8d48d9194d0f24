//! The set-up checks that `transship doctor` and `transship-agent doctor` share. None of them changes anything.
//!
//! Internal to Transship: these items change without notice.

mod finding;
mod kubernetes;
mod link;
mod symptoms;

pub use finding::{Check, Finding, Verdict, conclude, lines, some_of};
pub use kubernetes::{Account, Right, denied, reach_kubernetes};
pub use link::{Link, Settings};
