//! The console, in headless Chromium.

mod actions;
mod crowd;
mod issuer;
mod pages;
mod rights;
mod showcase;
mod sign_in;
mod site;
