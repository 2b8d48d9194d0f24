//! The limits that the manual states. Input past one of them is refused.

/// All the stored facts of one cluster. The API server refuses objects of about 1.5 MiB.
pub const FACTS_BYTES: usize = 1 << 20;
/// One classification event, and any other small request.
pub const EVENT_BYTES: usize = 64 << 10;
/// Nesting of arrays and objects in a request.
pub const JSON_DEPTH: usize = 64;
/// One CEL expression.
pub const EXPRESSION_CHARACTERS: usize = 2_048;
/// Objects in one snapshot.
pub const SNAPSHOT_OBJECTS: usize = 2_000;
/// One snapshot, as JSON before it is compressed and sealed.
pub const SNAPSHOT_BYTES: usize = 32 << 20;
/// One batch of reports or of node room.
pub const AGENT_MESSAGE_BYTES: usize = 4 << 20;
/// What the hub keeps in memory of one agent's reports: about 10,000.
pub const AGENT_STATE_BYTES: usize = 64 << 20;
/// What it keeps of one agent's nodes and their pods: about 5,000 and 150,000.
pub const AGENT_ROOM_BYTES: usize = 256 << 20;
/// One signed report. It can end up in an Application's status and in the audit trail.
pub const REPORT_BYTES: usize = 256 << 10;
/// One part of a volume copy, as the hub relays it.
pub const RELAY_PART_BYTES: usize = 4 << 20;
/// Pairs of movers in one move.
pub const CARGOES: u32 = 64;
/// Claims that are mounted together.
pub const CARGO_CLAIMS: usize = 32;
/// Files, folders and links in the claims of one mover, which keeps a list of them in memory.
pub const CARGO_FILES: usize = 5_000_000;
/// Entries in any list that a report or a status repeats, such as the objects that remain.
pub const LISTED: usize = 50;
/// The highest sequence: JSON numbers are exact up to here in every language.
pub const SEQUENCE: u64 = (1 << 53) - 1;
/// One PriceList as JSON: about 8,000 nodes with their shapes.
pub const PRICE_LIST_BYTES: usize = 1 << 20;
/// A private cluster's hourly quote. A status could not store much more.
pub const HIGHEST_PRICE: &str = "1000000000";
/// The schema of one custom kind, as JSON. The API server stores no larger CRD.
pub const SCHEMA_BYTES: usize = 2 << 20;
