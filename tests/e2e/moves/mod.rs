//! The main job: events and requests move a running application.

mod blockers;
pub mod choice;
mod crashes;
mod handover;
mod objects;
mod rehearsal;
mod requests;
mod rollback;
mod round_trip;
pub mod secrecy;
mod size;
mod stops;
