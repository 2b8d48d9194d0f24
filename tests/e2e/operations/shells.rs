//! The command line under real bash and real kubectl.

use std::{os::unix::fs::symlink, process::Command};

use anyhow::{Context, Result};
use transship_tests::{process::output, rig};
use xtask::tools;

use crate::watching::refused;

#[tokio::test]
async fn bash_completes_commands_flags_and_values() -> Result<()> {
    let script = r#"source <(transship completions bash)
        COMP_WORDS=(transship "$@"); COMP_CWORD=$#
        _transship transship "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    for (words, expected) in [("doc", "doctor"), ("move --dr", "--dry-run"), ("apps --output y", "yaml")] {
        let mut bash = Command::new("bash");
        bash.args(["-c", script, "bash"]).args(words.split(' '));
        assert_eq!(output(bash, "").await?.trim(), expected);
    }
    Ok(())
}

#[test]
fn kubectl_runs_and_completes_it_as_a_plugin() -> Result<()> {
    rig::shared(async |rig| {
        let (folder, program) = (tempfile::tempdir()?, tools::find("transship").context("it is not on PATH")?);
        for name in ["kubectl-transship", "kubectl_complete-transship"] {
            symlink(&program, folder.path().join(name))?;
        }
        let kubectl = async |words: &str| {
            let mut command = Command::new("kubectl");
            command.env("PATH", format!("{}:{}", folder.path().display(), tools::path().display()));
            command.env("KUBECONFIG", rig.fleet().hub().kubeconfig()).args(words.split(' '));
            output(command, "").await
        };

        assert!(kubectl("transship clusters --context hub").await?.contains("location=onpremise"));
        assert!(kubectl("transship move --help").await?.contains("Usage: kubectl transship move"));
        refused(kubectl("transship where nowhere/web").await, "there is no Application")?;
        for (words, expected) in [
            ("cla", "classify\nclassifier\n:4"),
            ("--context move system r", "render\n:4"),
            ("move shop/web --dr", "--dry-run\n:4"),
            ("apps -o j", "json\n:4"),
            ("deploy -f x", ":0"),
        ] {
            assert_eq!(kubectl(&format!("__complete transship {words}")).await?.trim(), expected, "{words}");
        }
        Ok(())
    })
}
