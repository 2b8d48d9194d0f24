//! What every program does first and last, its clock, and its pauses between attempts.

use std::{
    process::ExitCode,
    time::{Duration, SystemTime},
};

use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use transship_api::Moment;

use crate::log::{self, LogFormat};

/// Installs the TLS provider and the log, which goes to standard error.
pub fn start(format: LogFormat, level: Level) {
    // It fails only if a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    log::install(format, level);
}

/// Turns a program's result into its exit code, with the error and its causes on one line.
pub fn finish(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if log::is_json() => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Ends on SIGTERM or SIGINT.
pub async fn shutdown_signal() -> std::io::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}

pub fn now() -> Moment {
    SystemTime::now().into()
}

/// Pauses that double up to a bound, with jitter so that many callers do not return in step.
#[derive(Debug, Clone)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, failures: 0 }
    }

    pub fn next_pause(&mut self) -> Duration {
        let full = self.first.saturating_mul(2_u32.saturating_pow(self.failures)).min(self.longest);
        self.failures = self.failures.saturating_add(1);
        full.mul_f64(0.5 + fastrand::f64() / 2.0)
    }

    pub async fn pause(&mut self) {
        tokio::time::sleep(self.next_pause()).await;
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}
