//! What users see. Every step of every scenario is also checked against the promises, and for write and wake loops.

mod adoption;
mod brakes;
mod classification;
mod deploy;
mod economy;
mod failover;
mod federation;
mod judges;
mod late_edits;
mod linked;
mod manual;
mod policies;
mod rehearsal;
mod requirements;
mod restore;
mod rollback;
mod story;
mod traffic;
mod verification;
mod volumes;
