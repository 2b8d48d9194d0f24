//! The snapshot on its way from the source to a destination that is already asking for it.

use anyhow::{Result, ensure};
use reqwest::{Method, StatusCode};
use transship_api::{ledger::Step, resources::Phase, wire};
use transship_tests::{
    rig::{self, Exchange, Fault},
    wait::eventually,
};

use crate::subject::Subject;

#[test]
fn a_destination_waits_for_a_slow_seal_and_does_not_refuse_the_move() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "handover", &["cloud-a"]).await?;
        let snapshots = format!("{}/{}/", wire::SNAPSHOTS, app.key());
        let is_transfer = move |it: &Exchange, method| it.method == method && it.path.starts_with(&snapshots);
        let is_upload = is_transfer.clone();
        let held = rig.agent("cloud-a")?.tap.trap(Fault::HoldRequest, move |it| is_upload(it, Method::PUT));

        app.send("C").await?;

        let destination = &rig.agent("onprem")?.tap;
        eventually("the destination to be told to ask again", async || {
            let downloads = destination.exchanges().into_iter().filter(|it| is_transfer(it, Method::GET));
            let answers: Vec<StatusCode> = downloads.filter_map(|it| Some(it.response()?.0)).collect();
            ensure!(answers.contains(&StatusCode::CONFLICT), "it was answered {answers:?}");
            Ok(())
        })
        .await?;
        assert_eq!(app.status().await?.ledger.moving().map(|moving| moving.step()), Some(Step::Snapshot));
        assert_eq!(app.copies().await?, ["cloud-a"]);

        drop(held);
        app.settles_in(&["onprem"]).await?;
        let moved = app.migration(Phase::Succeeded, |_| true).await?;
        assert_eq!(moved.steps.iter().filter(|step| step.name == Step::Snapshot).count(), 1, "{moved:?}");
        assert_eq!(app.status().await?.ledger.moves, 1);
        Ok(())
    })
}
