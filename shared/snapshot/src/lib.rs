//! What an application consists of, and how it travels: membership, references between objects, cleaning and sealing.
//!
//! Internal to Transship: these items change without notice. The crate does no I/O. Users' objects stay raw JSON, so
//! fields that it does not know survive.

pub mod check;
mod clean;
mod contents;
mod digest_key;
mod endpoints;
pub mod fit;
#[cfg(test)]
mod fixtures;
mod gitops;
pub mod helm;
mod kind;
mod manifest;
mod marks;
mod members;
mod object;
mod references;
pub mod seal;
mod signal;
pub mod volumes;
pub mod workload;

pub use clean::Digest;
pub use contents::{Contents, Source, Surroundings};
pub use digest_key::DigestKey;
pub use endpoints::endpoints;
pub use kind::Kind;
pub use marks::{APPLICATION, EXCLUDE, LEFT_BEHIND};
pub use members::{Family, Membership, Stop, is_reversible};
pub use object::{Object, ObjectId};
pub use references::still_used;
pub use signal::{SIGNALLED, Signal};
