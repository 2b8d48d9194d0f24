//! Values that the hub keeps for every cluster and seldom reads. As JSON they take less than half the memory, because
//! a map makes room for eleven entries at a time.

use std::{marker::PhantomData, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

/// Its clones share the JSON.
#[derive(Clone)]
pub struct Packed<T> {
    json: Arc<[u8]>,
    of: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(value: &T) -> Self {
        Self { json: serde_json::to_vec(value).unwrap_or_default().into(), of: PhantomData }
    }

    /// Absent only for a type that JSON cannot carry, which nothing that agents send or get is.
    pub fn unpack(&self) -> Option<T> {
        serde_json::from_slice(&self.json).inspect_err(|error| tracing::error!(%error, "a packed value is lost")).ok()
    }
}

impl<T> PartialEq for Packed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}
