//! `transship`, the command line. It talks to the hub's Kubernetes API, and to the hub for what only that knows.

mod api;
mod commands;
mod files;
mod hub;
mod manifests;
mod output;
mod patience;
mod progress;
mod target;
mod views;

use std::{path::Path, process::ExitCode};

use commands::Arguments;
use transship_runtime::{LogFormat, arguments_as};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    transship_runtime::start(LogFormat::Text, tracing::Level::WARN);
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    // kubectl finds a plugin and its completion by these names.
    let outcome = match words.first().and_then(|program| Path::new(program).file_stem()?.to_str()) {
        Some("kubectl_complete-transship") => commands::answer_kubectl(&words[1..]),
        Some("kubectl-transship") => arguments_as::<Arguments>("kubectl transship").run().await,
        _ => arguments_as::<Arguments>("transship").run().await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
