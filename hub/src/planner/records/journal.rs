//! Audit entries are stored in the same write as their decision, and leave the status once they are in the trail. So
//! no crash loses one.

use std::{collections::HashSet, time::Duration};

use kube::{Resource, ResourceExt};
use transship_api::{
    AppKey, Moment,
    audit::detail,
    identity::sha256_hex,
    resources::{Application, AuditEntry, AuditKind, CHANGED_BY},
};
use transship_protocol::hub::Note;

use crate::{
    cache::Stores,
    planner::{Planner, memory::Memory},
};

/// While the trail cannot be written, decisions go on, and their entries wait up to this size.
const JOURNAL_BYTES: usize = 400 << 10;
/// Entries usually leave with the move's next write. If none comes by then, they get one of their own.
const LEAVE_AFTER: Duration = Duration::from_secs(5);

pub(in crate::planner) struct Context<'a> {
    pub key: &'a AppKey,
    pub in_clusters: &'a AppKey,
    pub application: &'a Application,
    pub stores: &'a Stores,
    pub memory: &'a Memory,
}

/// An entry whose id follows from `occasion`, which no other entry of this kind and subject shares.
pub fn entry(kind: AuditKind, subject: String, actor: String, message: String, occasion: &str) -> AuditEntry {
    let id = format!("{:.32}", sha256_hex(format!("{kind:?} {subject} {occasion}").as_bytes()));
    AuditEntry { id, time: transship_runtime::now(), kind, subject, actor, message, details: Default::default() }
}

/// Who last wrote an object, as far as the object tells. Kubernetes' own audit log has the authenticated user.
pub(in crate::planner) fn last_writer(object: &impl Resource) -> String {
    let writes = object.managed_fields().iter().filter(|entry| entry.subresource.as_deref().is_none_or(str::is_empty));
    let manager = writes.max_by_key(|entry| entry.time.clone()).and_then(|entry| entry.manager.as_deref());
    match (manager.unwrap_or("unknown"), object.annotations().get(CHANGED_BY)) {
        (manager, Some(stated)) if manager.starts_with("transship") => transship_api::shorten(stated, 300),
        (manager, _) => format!("field manager {manager}"),
    }
}

pub(in crate::planner) fn append(journal: &mut Vec<AuditEntry>, notes: &[Note], context: &Context<'_>, time: Moment) {
    let Context { key, application, .. } = context;
    for (index, note) in notes.iter().enumerate() {
        let occasion = format!("{:?} {:?} {index}", application.uid(), application.resource_version());
        let event = context.stores.classifications.get(key).filter(|_| note.kind == AuditKind::Classified);
        let actor = event.map_or("hub".to_owned(), |event| last_writer(event.as_ref()));
        let mut entry = AuditEntry {
            time,
            ..entry(note.kind, format!("Application {key}"), actor, note.message.clone(), &occasion)
        };
        entry.details.extend(note.took.map(|took| ("milliseconds".to_owned(), took.millis().to_string())));
        if let Some(cluster) = &note.witness
            && let Some(filed) =
                context.memory.agents.get(cluster).and_then(|agent| agent.reports.get(context.in_clusters))
        {
            let keys = serde_json::to_string(&filed.keys).unwrap_or_default();
            let proof = [
                (detail::CLUSTER, cluster.to_string()),
                (detail::KEYS, keys),
                (detail::STATEMENT, filed.statement.clone()),
            ];
            entry.details.extend(proof.map(|(name, value)| (name.to_owned(), value)));
        }
        journal.push(entry);
    }
    let size = |entry: &AuditEntry| 300 + entry.message.len() + entry.details.values().map(String::len).sum::<usize>();
    while journal.iter().map(size).sum::<usize>() > JOURNAL_BYTES {
        let AuditEntry { kind, message, .. } = journal.remove(0);
        tracing::error!(application = %key, ?kind, message, "the audit trail is behind, and this entry is only logged");
    }
}

pub(in crate::planner) fn drop_audited(journal: &mut Vec<AuditEntry>, audited: Option<&HashSet<String>>) {
    journal.retain(|entry| audited.is_none_or(|audited| !audited.contains(&entry.id)));
}

impl Planner {
    pub(in crate::planner) async fn audit(&self, key: &AppKey, journal: &[AuditEntry]) -> anyhow::Result<()> {
        if journal.is_empty() {
            self.memory.lock().audited.remove(key);
            return Ok(());
        }
        let mut unaudited = journal.to_vec();
        drop_audited(&mut unaudited, self.memory.lock().audited.get(key));
        self.hub.trail.record(unaudited).await?;
        self.memory.lock().audited.insert(key.clone(), journal.iter().map(|entry| entry.id.clone()).collect());
        self.to_step.add_after(key.clone(), LEAVE_AFTER);
        Ok(())
    }
}
