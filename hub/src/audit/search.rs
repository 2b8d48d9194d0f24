//! Reading the trail backwards, a bounded piece at a time.

use serde::Serialize;
use transship_api::{audit::Record, resources::AuditEntry};
use transship_runtime::CallError;

use super::Trail;

/// About 2 MiB.
const SEGMENTS_A_SEARCH: usize = 64;

/// Where a search goes on: in this segment, with the records below this index.
#[derive(Clone, Copy, Serialize)]
pub struct Place {
    pub segment: u64,
    pub before: u64,
}

impl Trail {
    /// The newest records that are asked for, and where older ones may be. It may stop with fewer than `most`.
    pub async fn search(
        &self,
        from: Option<Place>,
        most: usize,
        is_asked: impl Fn(&AuditEntry) -> bool,
    ) -> Result<(Vec<Record>, Option<Place>), CallError> {
        let (mut numbers, mut found) = (self.segments.numbers().await?, Vec::new());
        numbers.retain(|number| from.is_none_or(|from| *number <= from.segment));
        let mut before = from.map_or(u64::MAX, |from| from.before);
        for (read, segment) in numbers.into_iter().rev().enumerate() {
            if read == SEGMENTS_A_SEARCH {
                return Ok((found, Some(Place { segment, before })));
            }
            let lines = self.segments.get(segment).await?.map(|stored| stored.spec.records).unwrap_or_default();
            for record in lines.iter().rev().filter_map(|line| Record::parse(line).ok()) {
                let is_next = record.index < before && is_asked(&record.entry);
                if is_next && found.len() == most {
                    return Ok((found, Some(Place { segment, before })));
                }
                before = before.min(record.index);
                found.extend(is_next.then_some(record));
            }
        }
        Ok((found, None))
    }
}
