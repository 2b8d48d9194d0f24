//! The shell that the hub, the agent and the command line share: a Kubernetes client whose calls all end, watches that
//! recover, a work queue, the log, metrics, and process set-up.
//!
//! Internal to Transship: these items change without notice.

mod arguments;
mod kubernetes;
mod log;
pub mod metrics;
mod parts;
mod process;
mod queue;
mod watch;

pub use arguments::{arguments, arguments_as};
pub use kubernetes::{CallError, call, connect, connect_with, visit_all};
pub use log::{LogFormat, WithMoves, move_span};
pub use parts::apart;
pub use process::{Backoff, finish, now, shutdown_signal, start};
pub use queue::Queue;
pub use watch::{Change, follow};
