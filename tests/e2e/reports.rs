//! The reports that a tap has seen an agent send.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use transship_api::wire::{self, Report, Reports};
use transship_tests::rig::Exchange;

/// Those on the applications of one namespace. Their signatures are not checked.
pub fn reports(exchange: &Exchange, namespace: &str) -> Vec<Report> {
    let batch = serde_json::from_slice::<Reports>(&exchange.body).ok().filter(|_| exchange.path == wire::REPORTS);
    let claims =
        |signed: String| serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(signed.split('.').nth(1)?).ok()?).ok();
    let all = batch.into_iter().flat_map(|batch| batch.reports).filter_map(claims);
    all.filter(|report: &Report| report.application.namespace.as_str() == namespace).collect()
}
