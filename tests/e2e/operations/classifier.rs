//! `transship classifier`.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use transship_tests::{process::output, rig};

use crate::{
    subject::Subject,
    watching::{nowhere, refused},
};

#[test]
fn the_stand_in_classifier_flips_each_listed_application() -> Result<()> {
    rig::shared(async |rig| {
        let (open, closed) =
            tokio::try_join!(Subject::small(rig, "flip", "cloud-a"), Subject::small(rig, "flop", "onprem"))?;
        closed.classify("C").await?;
        let run =
            async |words: String| rig.transship(&format!("classifier {words}").split(' ').collect::<Vec<_>>()).await;
        let (first, second) = (open.key(), closed.key());
        refused(run(format!("{first} {}/typo", open.namespace)).await, "no Application covers typo")?;
        refused(run(format!("{first} --classes C,premise")).await, "two different classes")?;
        assert!(open.application().await.is_err(), "a refused command has classified it");

        let printed = run(format!("{first} {second} {first} --rounds 1 --every 4m -o json")).await?;

        let mut flips = printed.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        flips.sort_by_key(|flip| flip["classification"].to_string());
        let told: Vec<_> =
            flips.iter().map(|it| json!([it["application"], it["classification"], it["settled"]])).collect();
        assert_eq!(told, [json!([first, "classified", true]), json!([second, "unclassified", true])]);
        assert_eq!((open.running_in("cloud-a").await?, &flips[0]["clusters"]), (0, &json!(["onprem"])));
        assert_ne!(flips[1]["clusters"], json!(["onprem"]));

        // The role that the manual names is enough, though it hides the policies and so their aliases.
        let (hub, own) = (rig.fleet().hub(), &closed.namespace.to_string());
        let binding = format!(
            "create rolebinding trial -n {own} --clusterrole transship-classifier --serviceaccount {own}:trial"
        );
        hub.kubectl(&binding.split(' ').collect::<Vec<_>>()).await?;
        hub.kubectl(&["create", "serviceaccount", "trial", "-n", own]).await?;
        let kubeconfig = tempfile::NamedTempFile::new()?;
        std::fs::write(&kubeconfig, hub.kubeconfig_for(hub.api_address(), &hub.token(own, "trial").await?)?)?;
        let mut confined = Command::new("transship");
        confined.env("KUBECONFIG", kubeconfig.path()).args(["classifier", &second, "--rounds=1", "--every=4m"]);
        let printed = output(confined, "").await?;
        assert!(printed.contains(&format!("{second} is C: cleared, and ready in onprem after")), "{printed}");

        // No cluster is allowed for the first of these, so the timer alone brings the second.
        let never = open.own_policy(nowhere("1h")).await?;
        refused(run(format!("{first} --classes C,{never} --rounds 2 --every 1s")).await, "did not settle within 1s")?;
        let generation = [
            "get",
            "classification",
            "web",
            "-n",
            &open.namespace,
            "-o=jsonpath={.metadata.generation} {.spec.classification}",
        ];
        assert_eq!(hub.kubectl(&generation).await?, "3 classified");
        Ok(())
    })
}
