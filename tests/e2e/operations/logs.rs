//! One move, followed through the JSON logs of the hub and two agents.

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use serde_json::Value;
use transship_api::Moment;
use transship_tests::{rig, wait::eventually};

use crate::subject::Subject;

#[test]
fn one_field_finds_a_move_in_every_log() -> Result<()> {
    rig::exclusive(async |rig| {
        let programs = [&*rig.hub().process, &rig.agent("cloud-a")?.process, &rig.agent("onprem")?.process];
        let mut starts = Vec::new();
        for program in programs {
            program.stop().await?;
            starts.push(program.log()?.len());
            program.restart_with(|launch| launch.set("--log-format", "json")).await?;
        }
        rig.hub_ready(rig.hub()).await?;
        let app = Subject::small(rig, "logged", "cloud-a").await?;
        rig.transship(&["cordon", "cloud-b"]).await?;
        let mut moves = Vec::new();
        for (class, home) in [("C", "onprem"), ("NC", "cloud-a")] {
            app.classify(class).await?;
            app.settles_in(&[home]).await?;
            let name = app.status().await?.ledger.latest.context("it has not moved")?.name;
            moves.push(format!("{}/{name}", app.namespace));
        }

        assert_ne!(moves[0], moves[1]);
        for (id, halves) in moves.iter().zip([["Seal", "Check"], ["Check", "Seal"]]) {
            let wanted = [vec!["Snapshot", "Start", "Retire"], vec![halves[0]], vec![halves[1]]];
            for ((program, start), wanted) in programs.iter().zip(&starts).zip(wanted) {
                let log = program.log()?;
                let mut of_move = Vec::new();
                for text in log[*start..].split_inclusive('\n').filter(|text| text.ends_with('\n')) {
                    let line: Value = serde_json::from_str(text).with_context(|| format!("{text} is no JSON"))?;
                    line["timestamp"].as_str().unwrap_or_default().parse::<Moment>()?;
                    assert!(line["level"].is_string() && line["message"].is_string(), "{line}");
                    of_move.extend((line["move"] == id.as_str()).then_some(line));
                }
                assert!(of_move.iter().all(|line| line["application"] == app.key()), "{of_move:?}");
                let told = of_move.iter().map(|line| format!("{line}\n")).collect::<String>();
                println!("{told}");
                ensure!(wanted.iter().all(|word| told.contains(word)), "{id} lacks one of {wanted:?} in\n{log}");
            }
        }
        eventually("the moves to be Migrations of those names", async || {
            let names: Vec<_> =
                app.migrations().await?.iter().map(|it| format!("{}/{}", app.namespace, it.name_any())).collect();
            ensure!(moves.iter().all(|id| names.contains(id)), "there are {names:?}");
            Ok(())
        })
        .await
    })
}
