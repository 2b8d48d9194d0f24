//! How the tests of one binary share one fleet and one rig.
//!
//! A test's body runs on the test's own thread. Connections and taps live on a runtime that outlasts every test.

use super::{Rig, turns::Turns};
use crate::{fleet::Fleet, process::log_tails};
use anyhow::{Context, Result, anyhow};
use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{LazyLock, OnceLock},
};
use tokio::runtime::Runtime;

const LOG_LINES: usize = 40;

static TURNS: Turns = Turns::new();
static RIG: OnceLock<Result<Rig>> = OnceLock::new();
static WORLD: LazyLock<Result<(Runtime, Fleet)>> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let fleet = runtime.block_on(Fleet::current())?;
    runtime.block_on(fleet.restore())?;
    Ok((runtime, fleet))
});

/// Runs a test beside others. It must keep to its own namespaces, and disturb no process, tap or Cluster.
pub fn shared(test: impl AsyncFnOnce(&Rig) -> Result<()>) -> Result<()> {
    let _turn = TURNS.shared();
    let ((runtime, _), rig) = (world()?, rig()?);
    run(runtime, test(rig), || Ok(()))
}

/// Runs a test alone, and restores the rig afterwards however the test ends.
pub fn exclusive(test: impl AsyncFnOnce(&Rig) -> Result<()>) -> Result<()> {
    let _turn = TURNS.exclusive();
    let ((runtime, _), rig) = (world()?, rig()?);
    run(runtime, test(rig), || runtime.block_on(rig.restore()))
}

/// Like [`shared`], for a test that needs neither the hub nor an agent.
pub fn shared_fleet(test: impl AsyncFnOnce(&Fleet) -> Result<()>) -> Result<()> {
    let _turn = TURNS.shared();
    let (runtime, fleet) = world()?;
    run(runtime, test(fleet), || Ok(()))
}

/// Like [`exclusive`], for a test that needs neither the hub nor an agent.
pub fn exclusive_fleet(test: impl AsyncFnOnce(&Fleet) -> Result<()>) -> Result<()> {
    let _turn = TURNS.exclusive();
    let (runtime, fleet) = world()?;
    run(runtime, test(fleet), || match RIG.get() {
        Some(Ok(rig)) => runtime.block_on(rig.restore()),
        _ => runtime.block_on(fleet.restore()),
    })
}

fn world() -> Result<&'static (Runtime, Fleet)> {
    WORLD.as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn rig() -> Result<&'static Rig> {
    let (runtime, fleet) = world()?;
    RIG.get_or_init(|| runtime.block_on(Rig::start(fleet))).as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn run(runtime: &Runtime, test: impl Future<Output = Result<()>>, restore: impl FnOnce() -> Result<()>) -> Result<()> {
    let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on(test)));
    if let (false, Some(Ok(rig))) = (matches!(outcome, Ok(Ok(()))), RIG.get()) {
        eprintln!("{}", log_tails(rig.folder(), LOG_LINES));
        // So that the end of the output names the cause, as it does for an error.
        if let Some(message) = outcome.as_ref().err().and_then(|panic| panic.downcast_ref::<String>()) {
            eprintln!("The test panicked: {message}");
        }
    }
    let restored = restore().context("the rig could not be restored after this test");
    outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(restored)
}
