//! Where there is room, and at what price.

pub(super) mod load;
pub(super) mod quotes;
pub(super) mod reservations;
pub(super) mod room;
pub(super) mod tenders;
