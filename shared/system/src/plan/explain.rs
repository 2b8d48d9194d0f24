//! Why a plan leaves a component where it should not be.

use transship_api::{
    ClusterName,
    ledger::{Reason, Why},
};

use super::Table;

impl Table<'_> {
    /// Why a component cannot go anywhere: its own obstacles, or those of the ones that would have to come along.
    pub fn explain(&self, component: usize) -> Reason {
        let (situation, name) = (self.situation, self.situation.label(component));
        let obstacle = |at: usize, cluster: &ClusterName| {
            let (part, label) = (&situation.parts[at], situation.label(at));
            let latitude = part.latitude.as_ref().filter(|_| part.home() != Some(cluster))?;
            let refused = latitude.refused.iter().find(|(it, _)| it == cluster).map(|(_, reason)| reason);
            let number = self.clusters.iter().position(|it| it == cluster);
            let full = || self.quote(number?, &[at]).err().flatten();
            latitude
                .held
                .as_ref()
                .or(refused)
                .cloned()
                .or_else(full)
                .map(|why| format!("{label} cannot go there: {why}"))
        };
        let latitude = situation.parts[component].latitude.clone().unwrap_or_default();
        if let Some(held) = latitude.held {
            return Reason::new(held.code, format!("the component {name} cannot move: {held}"));
        }
        let open = latitude.admitted.iter().map(|(cluster, _)| {
            let first =
                [component].into_iter().chain(self.components.iter().copied()).find_map(|at| obstacle(at, cluster));
            let together = || "what cannot be parted from it finds no room or no bandwidth".to_owned();
            format!("{cluster}: {}", first.unwrap_or_else(together))
        });
        let mut refused = latitude.refused.clone();
        refused.sort_by_key(|(_, reason)| reason.code == Why::Forbidden);
        let told: Vec<String> =
            open.chain(refused.iter().map(|(cluster, why)| format!("{cluster}: {why}"))).take(3).collect();
        let message = format!("no cluster can take the component {name} of {} ({})", situation.name, told.join("; "));
        Reason::new(Why::NoDestination, message)
    }
}
