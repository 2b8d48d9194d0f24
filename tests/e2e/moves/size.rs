//! An application above the snapshot's limit stays as it is, and moves once it is smaller.

use std::{collections::BTreeMap, iter::repeat_with};

use anyhow::Result;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{from_value, json};
use transship_api::{
    ledger::Why,
    limits::SNAPSHOT_BYTES,
    resources::{MOVABLE, Phase, Truth},
};
use transship_snapshot::APPLICATION;
use transship_tests::{rig, web};

use crate::{
    arrival::{kubectl, move_to},
    subject::Subject,
};

/// Below a ConfigMap's 1 MiB.
const PART_BYTES: usize = 1_000_000;
/// Enough for the hub to store the snapshot in several pieces.
const PARTS_KEPT: usize = 3;

fn maps(app: &Subject<'_>, cluster: &str) -> Result<Api<ConfigMap>> {
    Ok(Api::namespaced(app.rig.cluster(cluster)?.client(), &app.namespace))
}

/// The text of each part, by its name.
async fn parts(app: &Subject<'_>, cluster: &str) -> Result<BTreeMap<String, Option<String>>> {
    let listed = maps(app, cluster)?.list(&ListParams::default().labels("part")).await?;
    Ok(listed.into_iter().map(|part| (part.name_any(), part.data.and_then(|mut data| data.remove("text")))).collect())
}

#[test]
fn an_oversized_application_is_left_alone_until_it_is_smaller() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "oversized", "cloud-a").await?;
        let (source, mut random) = (maps(&app, "cloud-a")?, fastrand::Rng::with_seed(1));
        for number in 0..=SNAPSHOT_BYTES / PART_BYTES {
            let bytes = if number == 7 { PART_BYTES + 100 } else { PART_BYTES };
            let text: String = repeat_with(|| random.alphanumeric()).take(bytes).collect();
            let metadata = json!({
                "name": format!("part-{number}"),
                "labels": {"part": if number < PARTS_KEPT { "kept" } else { "spare" }},
                "annotations": {APPLICATION: web::NAME},
            });
            source
                .create(&Default::default(), &from_value(json!({"metadata": metadata, "data": {"text": text}}))?)
                .await?;
        }
        let before = (app.likeness("cloud-a").await?, parts(&app, "cloud-a").await?);
        app.declare(json!({})).await?;

        app.apply("Migration", "out", json!({"application": web::NAME, "to": ["onprem"]})).await?;

        let tells = |text: &str| text.contains("limit of 32 MiB") && text.contains("ConfigMap/part-7 is the largest");
        app.migration(Phase::Blocked, |shown| tells(&shown.reason)).await?;
        let movable = app.condition(MOVABLE, Truth::False, Why::Unmovable).await?;
        assert!(tells(&movable.message), "{}", movable.message);
        assert!((app.likeness("cloud-a").await?, parts(&app, "cloud-a").await?) == before, "the source has changed");
        assert_eq!((app.copies().await?, parts(&app, "onprem").await?.len()), (vec!["cloud-a"], 0));

        // Left in place, the request could take along some of the parts that are about to go.
        kubectl(&app, "hub", &["delete", "migration/out"]).await?;
        app.until("to give the move up", |status| status.ledger.moving().is_none()).await?;
        source.delete_collection(&Default::default(), &ListParams::default().labels("part=spare")).await?;
        let kept = parts(&app, "cloud-a").await?;

        move_to(&app, "onprem").await?;

        assert!(kept.len() == PARTS_KEPT && parts(&app, "onprem").await? == kept, "its parts did not arrive whole");
        Ok(())
    })
}
