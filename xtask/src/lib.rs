//! What the developer commands and the test fleet both need: the pinned tools and image archives.

pub mod console;
pub mod image;
pub mod servers;
pub mod shell;
pub mod tools;

use std::path::Path;

/// The root of the checkout that this was built from.
pub fn workspace() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package)
}
