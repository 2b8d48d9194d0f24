//! The benchmarks of `cargo xtask bench`. Progress goes to standard error and the result to standard output.

mod agent;
mod boutique;
mod direct;
mod failover;
mod fleet;
mod moves;
mod private;
pub mod quotes;
mod signals;
pub mod simulated;
mod volumes;

use crate::{fleet::Fleet, rig::Rig};
use anyhow::Result;
use clap::{Parser, ValueEnum};
use serde::Serialize;
use std::fmt::Display;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    name: Benchmark,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
    /// The nodes of the agent benchmark's large cluster.
    #[arg(long, env = "BENCH_NODES", default_value_t = agent::FULL_SIZE, value_parser = clap::value_parser!(u16).range(20..=5_000))]
    nodes: u16,
    /// The moves of the boutique benchmark, on either side.
    #[arg(long, env = "BENCH_MOVES", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..))]
    moves: u8,
    /// In the boutique benchmark, also time a direct move that checks first and halts before it deletes.
    #[arg(long, env = "BENCH_CAREFUL")]
    careful: bool,
    /// The cases of the quotes benchmark. The default is 0 to 199.
    #[arg(long, env = "BENCH_SEEDS", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The copies of the volumes benchmark, on either side.
    #[arg(long, env = "BENCH_ROUNDS", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    #[command(flatten)]
    scale: fleet::Options,
}

#[derive(Clone, ValueEnum)]
enum Benchmark {
    /// A move by Transship, beside the same steps made directly against both API servers.
    Move,
    /// The same for Online Boutique, on simulated nodes that take two seconds to start a pod.
    Boutique,
    /// The delay that killing the leading hub adds to a move.
    Failover,
    /// The agent's memory, and how soon the hub shows a new node.
    Agent,
    /// Whether quotes name the nodes that a real scheduler and an independent autoscaler add.
    Quotes,
    /// Placing 100 applications on 100 clusters that keep their prices private.
    Private,
    /// How soon a fault or an upgrade stops the components upstream, and how soon they recover.
    Signals,
    /// Copying a volume, beside rsync over ssh.
    Volumes,
    /// What 100 to 10,000 clusters cost one hub.
    Fleet,
}

pub async fn main() -> Result<()> {
    let Arguments { name, json, nodes, moves, careful, seeds, rounds, scale } = Arguments::parse();
    let fleet = Fleet::current().await?;
    match name {
        Benchmark::Move => print(moves::measure(&fleet).await?, json),
        Benchmark::Boutique => print(boutique::measure(&fleet, moves, careful).await?, json),
        Benchmark::Agent => print(agent::measure(&fleet, nodes).await?, json),
        Benchmark::Private => print(private::measure(&fleet).await?, json),
        Benchmark::Quotes => {
            let seeds = if seeds.is_empty() { (0..quotes::FULL_SIZE).collect() } else { seeds };
            let cases = seeds.into_iter().map(quotes::Case::new).collect::<Result<Vec<_>>>()?;
            let accuracy = quotes::measure(&Rig::start(&fleet).await?, &cases).await?;
            print(&accuracy, json)?;
            accuracy.check()
        }
        Benchmark::Signals => print(signals::measure(&fleet).await?, json),
        Benchmark::Volumes => print(volumes::measure(&fleet, rounds).await?, json),
        Benchmark::Fleet => print(fleet::measure(&fleet, scale).await?, json),
        Benchmark::Failover => print(failover::measure(&fleet).await?, json),
    }
}

fn print(result: impl Serialize + Display, json: bool) -> Result<()> {
    println!("{}", if json { serde_json::to_string(&result)? } else { result.to_string() });
    Ok(())
}
