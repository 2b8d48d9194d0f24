//! A copy that cannot succeed says where and why, and the application runs on with its data.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{FileExt, PermissionsExt, chown},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use serde_json::json;
use transship_api::{
    ledger::{Step, Why},
    resources::{MOVABLE, Phase, Truth},
};
use transship_tests::{
    rig,
    tree::{Tree, noise},
    wait::eventually,
    web,
};

use super::{
    CLAIM, CLOUD, MIB, ONPREM, allow_retry, assert_copy_failed, claim, claim_in, deploy, folder, pod, prepare, reached,
    rests_in, running, try_move,
};
use crate::{
    arrival::{add, on_premise},
    watching::comes,
};

const NO_SPACE: &str = "No space left";
const USER: u32 = 1000;

#[test]
fn a_destination_that_is_full_fails_the_final_copy_and_then_the_first() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = prepare(rig, "full").await?;
        let cloud = deploy(&app, claim("8Mi"), pod("", "head -c 2097152 /dev/urandom > /data/last-words")).await?;
        fs::write(cloud.join("ledger"), "all is well")?;
        let before = Tree::read(&cloud)?;
        let smaller =
            on_premise("PersistentVolumeClaim", CLAIM, json!([add("/spec/resources/requests/storage", "1Mi")]));
        app.declare(json!({"volumes": "Copy", "overrides": [smaller]})).await?;

        let late = try_move(&app, "late", ONPREM).await?;

        assert_copy_failed(&late, &["last-words", NO_SPACE]);
        assert!(reached(&late, Step::FinalCopy) && !reached(&late, Step::Start), "{:?}", late.steps);
        rests_in(&app, CLOUD).await?;
        comes("the stopped pod to go", async || Ok(app.pods(CLOUD).await?.len() == 1)).await?;
        let (stopped, pods) = (Tree::read(&cloud)?, app.pods(CLOUD).await?);
        assert_eq!(before.differences(&stopped), ["last-words".as_ref()].into());

        allow_retry(&app).await?;
        let early = try_move(&app, "early", ONPREM).await?;

        assert_copy_failed(&early, &["last-words", NO_SPACE]);
        rests_in(&app, CLOUD).await?;
        assert_eq!(app.pods(CLOUD).await?, pods, "it was stopped for a copy that had failed");
        stopped.is_in(&cloud)
    })
}

#[test]
fn a_file_that_a_restricted_mover_cannot_read_fails_the_copy() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = prepare(rig, "unreadable").await?;
        for cluster in [CLOUD, ONPREM] {
            let restricted = "pod-security.kubernetes.io/enforce=restricted";
            rig.cluster(cluster)?.kubectl(&["label", "namespace", &app.namespace, restricted]).await?;
        }
        let mut pod = pod("", "");
        pod["securityContext"] = json!({
            "runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "seccompProfile": {"type": "RuntimeDefault"},
        });
        pod["containers"][0]["securityContext"] =
            json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        let cloud = deploy(&app, claim("1Mi"), pod).await?;
        for (name, mode) in [("open", 0o600), ("sealed-letter", 0)] {
            fs::write(cloud.join(name), name)?;
            chown(cloud.join(name), Some(USER), Some(USER))?;
            fs::set_permissions(cloud.join(name), Permissions::from_mode(mode))?;
        }
        let before = Tree::read(&cloud)?;
        app.declare(json!({"volumes": "Copy"})).await?;

        let failed = try_move(&app, "sealed", ONPREM).await?;

        assert_copy_failed(&failed, &["sealed-letter", "Permission denied"]);
        rests_in(&app, CLOUD).await?;
        before.is_in(&cloud)?;

        fs::set_permissions(cloud.join("sealed-letter"), Permissions::from_mode(0o400))?;
        allow_retry(&app).await?;
        let mended = try_move(&app, "mended", ONPREM).await?;

        assert_eq!(mended.phase, Phase::Succeeded, "{}", mended.reason);
        Tree::read(&cloud)?.is_in(&folder(&app, ONPREM).await?)
    })
}

#[test]
fn a_block_volume_blocks_the_move() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (app, mut claim, mut pod) = (prepare(rig, "block").await?, claim("1Mi"), pod("", ""));
        claim["spec"]["volumeMode"] = "Block".into();
        // The fleet has no devices, and a kubelet leaves alone a volume that no container uses.
        pod["containers"][0]["volumeMounts"] = json!([]);
        deploy(&app, claim, pod).await?;
        let pods = app.pods(CLOUD).await?;
        app.declare(json!({"volumes": "Copy"})).await?;

        app.apply("Migration", "out", json!({"application": web::NAME, "to": [ONPREM]})).await?;

        let tells = |text: &str| text.contains("block volume") && text.contains(CLAIM);
        app.migration(Phase::Blocked, |shown| tells(&shown.reason)).await?;
        let movable = app.condition(MOVABLE, Truth::False, Why::Unmovable).await?;
        assert!(tells(&movable.message), "{}", movable.message);
        assert_eq!((app.pods(CLOUD).await?, running(&app, CLOUD)?), (pods, 1));
        assert_eq!(claim_in(&app, ONPREM, CLAIM).await?, None);
        Ok(())
    })
}

/// Keeps overwriting the end of a file, far more often than it can be read through, until it is dropped.
struct Rot(Arc<AtomicBool>);

impl Rot {
    const LENGTH: usize = 16 * MIB;

    fn start(file: PathBuf) -> Self {
        let ended = Arc::new(AtomicBool::new(false));
        let rot = Self(ended.clone());
        std::thread::spawn(move || {
            while !ended.load(Ordering::Relaxed) {
                // The file is not there at first.
                let opened = File::options().write(true).open(&file);
                drop(opened.and_then(|it| it.write_all_at(&noise(16), Self::LENGTH as u64 - 16)));
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        rot
    }
}

impl Drop for Rot {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_destination_that_does_not_keep_what_was_written_is_never_started() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = prepare(rig, "mismatch").await?;
        let cloud = deploy(&app, claim("64Mi"), pod("", "")).await?;
        fs::write(cloud.join("rotting"), noise(Rot::LENGTH))?;
        let before = Tree::read(&cloud)?;
        app.declare(json!({"volumes": "Copy"})).await?;
        let rot = async {
            let onprem = eventually("the destination's volume", async || folder(&app, ONPREM).await).await?;
            anyhow::Ok(Rot::start(onprem.join("rotting")))
        };

        let (shown, _) = tokio::try_join!(try_move(&app, "out", ONPREM), rot)?;

        assert_copy_failed(&shown, &["rotting", "checksum"]);
        assert!(!reached(&shown, Step::Start), "{:?}", shown.steps);
        rests_in(&app, CLOUD).await?;
        before.is_in(&cloud)
    })
}
