//! Two hub replicas, of which the leader goes away.

use std::cell::Cell;

use anyhow::Result;
use serde_json::json;
use transship_api::resources::AuditKind;
use transship_tests::rig::{self, Replica};

use crate::{
    subject::Subject,
    watching::{comes, trail},
};

#[test]
fn a_follower_serves_agents_and_takes_over_on_sigterm() -> Result<()> {
    rig::exclusive(async |rig| {
        let (leader, follower) = (rig.hub(), rig.second_hub());
        follower.process.start()?;
        rig.hub_ready(follower).await?;
        for agent in rig.agents() {
            agent.process.restart_with(|launch| launch.set("--hub", &follower.url)).await?;
        }
        let app = Subject::small(rig, "followed", "cloud-a").await?;

        let answer = rig.api().at(&follower.url).classify(&app.namespace, "web", "C").await?;

        assert_eq!(answer["clusters"], json!(["onprem"]));
        assert!(rig.leads(leader).await?);

        let ended = leader.process.stop().await?;

        assert!(ended.is_some_and(|status| status.success()), "{ended:?}");
        assert!(!rig.leads(leader).await?, "it did not hand the Lease back");
        // The answer may come before the clouds' agents are back, and then names onprem.
        app.classify("NC").await?;
        app.leaves("onprem").await?;
        assert!(rig.leads(follower).await?);
        Ok(())
    })
}

/// Posts events with rising sequences until `enough`, and returns the sequences that were answered 202.
async fn post(app: &Subject<'_>, replica: &Replica, count: &Cell<usize>, enough: &Cell<bool>) -> Vec<u64> {
    let (api, mut accepted) = (app.rig.api().at(&replica.url), Vec::new());
    for sequence in (1..).take_while(|_| !enough.get() && replica.process.is_running()) {
        let mut event = app.event("C");
        event["sequence"] = sequence.into();
        if api.post("/classifications", &event).await.is_ok_and(|answer| answer.status == 202) {
            accepted.push(sequence);
            count.set(accepted.len());
        }
    }
    accepted
}

#[test]
fn killing_the_leader_loses_no_accepted_event() -> Result<()> {
    rig::exclusive(async |rig| {
        let (leader, follower) = (rig.hub(), rig.second_hub());
        follower.process.start()?;
        let deploy = |prefix| Subject::small(rig, prefix, "cloud-a");
        let (first, second, ()) =
            tokio::try_join!(deploy("to-leader"), deploy("to-follower"), rig.hub_ready(follower))?;
        assert!(rig.leads(leader).await?);
        let (by_leader, by_follower, enough) = (Cell::new(0), Cell::new(0), Cell::new(false));
        let kill = async {
            let flowing = comes("events to flow", async || Ok(by_leader.get().min(by_follower.get()) >= 5)).await;
            leader.process.kill();
            let goal = by_follower.get() + 5;
            let going_on = comes("the follower to accept more", async || Ok(by_follower.get() >= goal)).await;
            enough.set(true);
            flowing.and(going_on)
        };

        let (to_leader, to_follower, killed) = tokio::join!(
            post(&first, leader, &by_leader, &enough),
            post(&second, follower, &by_follower, &enough),
            kill
        );

        killed?;
        for (app, accepted) in [(first, to_leader), (second, to_follower)] {
            app.until("to follow the last accepted event", |status| status.sequence >= accepted.last().copied())
                .await?;
            app.settles_in(&["onprem"]).await?;
            let mut entries = trail(rig).await?;
            entries.retain(|entry| entry.kind == AuditKind::EventReceived && entry.subject.ends_with(&app.key()));
            let recorded: Vec<u64> =
                entries.iter().filter_map(|entry| entry.details["sequence"].parse().ok()).collect();
            assert!(accepted.iter().all(|sequence| recorded.contains(sequence)), "{accepted:?} but {recorded:?}");
        }
        Ok(())
    })
}
