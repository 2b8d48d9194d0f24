//! The console, in headless Chromium.

mod actions;
mod canvas;
mod crowd;
mod issuer;
mod pages;
mod rights;
mod showcase;
mod sign_in;
mod site;
