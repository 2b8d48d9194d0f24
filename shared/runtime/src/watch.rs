//! A watch that never gives up and never hangs.

use std::{fmt::Debug, pin::pin, time::Duration};

use futures::StreamExt;
use kube::{
    Api, Resource,
    runtime::watcher::{self, Event},
};
use serde::de::DeserializeOwned;

use crate::Backoff;

/// The API server ends each watch after this long, and it is opened again where it left off.
const WATCH_SECONDS: u32 = 50;
/// Bookmarks do not reach the caller, so silence proves nothing; after this much of it everything is listed again.
const RELIST_AFTER_SILENCE: Duration = Duration::from_secs(600);
const LIST_DEADLINE: Duration = Duration::from_secs(60);
/// Small pages keep a large list from being in memory all at once.
const PAGE: u32 = 250;

#[derive(Debug)]
pub enum Change<K> {
    /// A full list begins. Whatever it does not name before `Listed` is gone.
    Listing,
    /// An object, from the list or from the watch.
    Applied(K),
    Listed,
    /// An object's last state.
    Deleted(K),
    /// The watch failed, with this message, and is tried again. What is known may be stale until the next change.
    Failed(String),
}

/// Passes every change of the objects to `on_change`, for ever.
pub async fn follow<K>(api: Api<K>, config: watcher::Config, mut on_change: impl FnMut(Change<K>))
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let page = config.page_size.map_or(PAGE, |asked| asked.min(PAGE));
    let config = config.timeout(WATCH_SECONDS).page_size(page);
    let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));
    loop {
        let mut events = pin!(watcher::watcher(api.clone(), config.clone()));
        let mut deadline = LIST_DEADLINE;
        while let Ok(Some(event)) = tokio::time::timeout(deadline, events.next()).await {
            match event {
                Ok(Event::Init) => {
                    deadline = LIST_DEADLINE;
                    on_change(Change::Listing);
                }
                Ok(Event::InitApply(object) | Event::Apply(object)) => on_change(Change::Applied(object)),
                Ok(Event::Delete(object)) => on_change(Change::Deleted(object)),
                Ok(Event::InitDone) => {
                    backoff.reset();
                    deadline = RELIST_AFTER_SILENCE;
                    on_change(Change::Listed);
                }
                Err(error) => {
                    tracing::debug!(resource = api.resource_url(), %error, "a watch failed");
                    crate::metrics::count_watch_failure();
                    on_change(Change::Failed(error.to_string()));
                    // Listing again, rather than resuming, also copes with an API server that was restored.
                    break;
                }
            }
        }
        backoff.pause().await;
    }
}
