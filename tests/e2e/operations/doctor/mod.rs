//! Each fault that the doctors explain is provoked here.

mod agent;
mod fleet;
mod link;

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What a doctor printed. Its exit code has been held against that.
#[derive(Debug)]
struct Diagnosis(String);

impl Diagnosis {
    async fn of(command: &mut Command) -> Result<Self> {
        let command = std::mem::replace(command, Command::new("false"));
        let mut command = tokio::process::Command::from(command);
        let ended =
            tokio::time::timeout(transship_tests::wait::PATIENCE, command.kill_on_drop(true).output()).await??;
        let told = Self(String::from_utf8(ended.stdout)?.replace(&format!("\n{:22}->", ""), " ->"));
        let (code, said) = (ended.status.code(), String::from_utf8_lossy(&ended.stderr));
        ensure!(code == Some((told.faults() > 0).into()), "it ended with {code:?}: {said}\n{}", told.0);
        Ok(told)
    }

    fn faults(&self) -> usize {
        self.0.lines().filter(|line| line.starts_with("FAULT")).count()
    }

    /// `heading` is a verdict and a check. The text may be in the message or in the advice.
    fn has(&self, heading: &str, text: &str) -> Result<&Self> {
        let fits = |line: &str| line.split_whitespace().take(2).eq(heading.split(' ')) && line.contains(text);
        self.0.lines().any(fits).then_some(self).with_context(|| format!("no {heading} has {text:?} in\n{}", self.0))
    }

    fn has_only(&self, check: &str, text: &str) -> Result<()> {
        ensure!(self.faults() == 1, "there should be one fault in\n{}", self.0);
        self.has(&format!("FAULT {check}"), text).map(drop)
    }

    fn is_sound(&self) -> Result<&Self> {
        ensure!(self.faults() == 0, "there should be no fault in\n{}", self.0);
        Ok(self)
    }
}

/// An address on loopback at which nothing listens: its socket is bound, so that no other test gets the port.
fn deaf_address() -> Result<(tokio::net::TcpSocket, std::net::SocketAddr)> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}
