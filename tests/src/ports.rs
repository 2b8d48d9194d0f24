//! Ports for programs that bind them later, and again at each restart.

use anyhow::{Context, Result};
use std::{
    mem,
    net::{Ipv4Addr, TcpListener, UdpSocket},
    ops::Range,
};

/// Below the node ports, and below those that Linux gives to outgoing connections and to whoever binds port 0.
const PORTS: Range<u16> = 20_000..30_000;

/// A free TCP port that no other caller gets, in any process of this network, while this process lives.
pub fn reserve() -> Result<u16> {
    reserve_in(PORTS)
}

/// The reservation is a UDP socket with the same number, which is never closed.
fn reserve_in(mut ports: Range<u16>) -> Result<u16> {
    let taken = format!("the ports {ports:?} of 127.0.0.1 are all taken; end some of the fleets that run");
    let claim = |port| {
        let reservation = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok()?;
        mem::forget(reservation);
        Some(port)
    };
    ports.find_map(claim).context(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_given_once_although_nothing_listens_on_it() -> Result<()> {
        let port = reserve()?;
        assert!(reserve_in(port..port + 1).is_err());
        assert_ne!(reserve()?, port);
        Ok(())
    }

    #[test]
    fn a_port_with_a_listener_is_not_given() -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        assert!(reserve_in(port..port + 1).is_err());
        Ok(())
    }
}
