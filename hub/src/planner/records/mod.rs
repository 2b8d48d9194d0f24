//! What follows from decisions for people to read: Migrations, Events, audit entries and metrics.

pub(super) mod changes;
pub(super) mod events;
pub(super) mod journal;
pub(super) mod migrations;
pub(super) mod tally;
pub(super) mod unadopted;
