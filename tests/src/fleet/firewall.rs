//! A member's firewall: it drops every new connection from the fabric, unless a test has admitted the caller.

use super::{
    Cluster,
    layout::{HUB, Site},
};
use crate::process::output;
use anyhow::{Result, ensure};

/// The chain comes before kube-proxy's rules, so it covers node ports too.
const OUTBOUND_ONLY: &str = "add table inet fleet
flush table inet fleet
add chain inet fleet inbound { type filter hook prerouting priority mangle; }
add rule inet fleet inbound iifname eth0 ct state new drop
";

/// Kubernetes' default range.
const NODE_PORTS: &str = "30000-32767";

impl Cluster {
    /// Lets another cluster and its pods reach this one's node ports at [`Cluster::fabric_address`], until the fleet
    /// is restored. Only an exclusive test may do so.
    pub async fn admit(&self, caller: &Cluster) -> Result<()> {
        ensure!(has_firewall(&self.site), "{} has no firewall to open", self.name());
        let from = caller.fabric_address();
        load(&self.site, &format!("insert rule inet fleet inbound ip saddr {from} tcp dport {NODE_PORTS} accept\n"))
            .await
    }
}

/// Sets the firewall up, or takes back what was admitted. Connections that are open stay so.
pub(super) async fn close(site: &Site) -> Result<()> {
    if has_firewall(site) { load(site, OUTBOUND_ONLY).await } else { Ok(()) }
}

/// Without a network of its own, a rule would change the machine's.
fn has_firewall(site: &Site) -> bool {
    site.holder.is_some() && site.name != HUB
}

async fn load(site: &Site, rules: &str) -> Result<()> {
    let mut nft = site.command("nft");
    nft.args(["--file", "-"]);
    output(nft, rules).await.map(drop)
}
