//! What the manual shows is true. The install page has a fleet of its own: see `transship_tests::walkthrough`.

mod commands;
mod links;
mod manifests;
