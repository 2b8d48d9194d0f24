//! The kinds that agents have found, and their schemas. The cache has both; `store` takes schemas in and collects them.

mod store;

use std::{collections::BTreeSet, sync::OnceLock};

use serde_json::Value;
pub use store::{collect, store};
use transship_api::{Environment, resources::KindSchema};
use transship_system::schema::{self, Schema};

use crate::cache::Stores;

/// It stays compressed, unless a System has an object of its kind.
pub struct KnownSchema {
    pub object: KindSchema,
    rules: OnceLock<Option<Schema>>,
}

impl KnownSchema {
    pub fn new(object: KindSchema) -> Self {
        Self { object, rules: OnceLock::new() }
    }

    fn rules(&self) -> Option<&Schema> {
        self.rules.get_or_init(|| Schema::parse(&schema::unpack(&self.object)?).ok()).as_ref()
    }

    /// Whether it was needed, and turned out not to be what its name says.
    fn is_spoiled(&self) -> bool {
        self.rules.get().is_some_and(Option::is_none)
    }
}

/// Why no cluster of the environment would take an object. A schema that has not arrived refuses nothing.
pub fn fault(stores: &Stores, environment: &Environment, object: &Value) -> Option<String> {
    let ((api_version, kind), mut tried) = (schema::type_of(object), BTreeSet::new());
    let serving = stores.clusters.values().filter(|it| it.environment == *environment && it.serves(api_version, kind));
    let digests = serving.map(|cluster| cluster.offered.find(api_version, kind).map(|found| &found.schema));
    schema::fault(object, digests.filter(|digest| tried.insert(*digest)).map(|it| stores.schemas.get(it?)?.rules()))
}
