//! The planner's side of the agents: their sessions, what they have sent, and who is alive.

pub(super) mod inbox;
pub(super) mod liveness;
pub(super) mod sessions;
pub(super) mod warm_up;
