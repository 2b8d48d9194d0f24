//! Doing the actions that an order asks for, and undoing all others of its System.

use transship_api::wire::SystemOrder;
use transship_snapshot::{Kind, SIGNALLED, Signal};
use transship_system::local::{Signals, with_signals};

use super::site::Site;
use crate::cluster::Objects;

impl Site {
    /// Returns what could not be done.
    pub(super) async fn act(&self, order: &SystemOrder, Signals { mut wanted, mut troubles }: Signals) -> Vec<String> {
        let system = &order.system.name;
        for signalled in self.mirror.all(|object| object.annotation(SIGNALLED).is_some()) {
            wanted.entry(signalled.id()).or_default();
        }
        let changes = wanted.iter().map(|(id, signals)| async move {
            let decide = |object: &_| with_signals(object, system, signals);
            let is_stale = |signal: &Signal| signal.is_of(system) && !signals.contains(signal);
            match self.mirror.get(id) {
                Some(seen) if decide(&seen).is_some() => {
                    self.change(id, None, decide).await.err().map(|failure| failure.to_string())
                }
                Some(seen) if seen.is_halted() && seen.signals().iter().any(is_stale) => {
                    Some(format!("the action on {id} is undone once its controller has seen the halt"))
                }
                None if id.kind == Kind::ConfigMap => Some(format!("{id}, which an onStop names, does not exist")),
                _ => None,
            }
        });
        troubles.extend(Objects::each(changes).await.into_iter().flatten());
        troubles
    }
}
