//! Requests follow an application: webhooks, a real reverse proxy, and records for ExternalDNS.

mod addresses;
mod dns;
mod haproxy;
mod receiver;
mod refusals;
mod steady_load;
