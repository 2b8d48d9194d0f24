//! The source's side: it offers the very claims that were sealed, and writes to none of them.

use tokio::time::Instant;
use transship_api::{
    SnapshotId,
    resources::Volumes,
    wire::{Gauge, MoverStage, Side},
};
use transship_runtime::now;
use transship_snapshot::{
    Object,
    volumes::{self, Cargo, Consignment},
};

use super::follow;
use crate::{
    cluster::{Objects, Write},
    execute::{observe::Observation, step::Step},
    failure::Failure,
    holding::Offer,
};

impl Step<'_> {
    fn cargoes(&self, objects: &[Object]) -> Vec<Cargo> {
        if self.spec.rules.volumes == Some(Volumes::Copy) { volumes::cargoes(objects) } else { Vec::new() }
    }

    fn consignment(&self, snapshot: &SnapshotId) -> Result<impl Fn(u32) -> Consignment, Failure> {
        let (secret, application) = (self.digest_key()?, &self.spec.application);
        Ok(move |number| Consignment::new(&secret, application, snapshot, number))
    }

    /// Gives the claims among cleaned objects their movers' keys. Returns why they could not be sent, if so.
    pub async fn consign(&self, snapshot: &SnapshotId, objects: &mut [Object]) -> Result<Option<String>, Failure> {
        let (cargoes, consignment) = (self.cargoes(objects), self.consignment(snapshot)?);
        let Some(first) = cargoes.first() else { return Ok(None) };
        volumes::consign(objects, &consignment);
        let trial = async {
            let movers = self.movers(snapshot, Side::Source);
            movers.own_mounts(&cargoes).await?;
            movers.create_pod(&movers.plan(first, consignment(0), objects)?, Write::DryRun).await
        };
        match trial.await {
            Err(Failure::Refused(why)) => Ok(Some(why)),
            passed => passed.map(|()| None),
        }
    }

    /// Whether every mover that can run yet has been created.
    pub async fn send(&mut self, snapshot: &SnapshotId, observation: &mut Observation) -> Result<bool, Failure> {
        let earlier = self.spec.offer.clone().filter(|offer| offer.snapshot == *snapshot);
        let contents = match earlier {
            Some(_) => self.contents(observation).await?,
            None => self.equal_contents(snapshot, observation).await?,
        };
        let cargoes = self.cargoes(&contents.objects);
        if earlier.as_ref().is_some_and(|offer| offer.cargoes != cargoes) || !contents.complete {
            return Err(Failure::Refused("its claims have changed since the move began; try again".to_owned()));
        }
        let pods = self.movers(snapshot, Side::Source).own_mounts(&cargoes).await?;
        let before = earlier.map(|offer| offer.nodes).unwrap_or_default();
        let nodes = cargoes.iter().enumerate().map(|(at, cargo)| node_of(cargo, &pods, before.get(at))).collect();
        let offer = Offer { snapshot: snapshot.clone(), cargoes, nodes, stopped: self.spec.stance(now()).stops() };
        self.spec.has_movers |= !offer.cargoes.is_empty();
        self.spec.offer = Some(offer.clone());
        self.store().await?;
        let Some(trouble) = self.offer(&offer, &contents.cleaned()).await? else { return Ok(false) };
        self.memory.attempts.gauge = Some(Gauge { trouble, ..Gauge::default() });
        Ok(true)
    }

    /// What keeps a mover from running, or nothing. `None` while earlier ones are ending.
    async fn offer(&self, offer: &Offer, objects: &[Object]) -> Result<Option<String>, Failure> {
        let (movers, consignment) = (self.movers(&offer.snapshot, Side::Source), self.consignment(&offer.snapshot)?);
        let mut wanted = Vec::new();
        for (number, (cargo, node)) in (0..).zip(offer.cargoes.iter().zip(&offer.nodes)) {
            if offer.stopped || !cargo.is_exclusive(objects) {
                let node = Some(node.as_str()).filter(|node| !node.is_empty());
                wanted.push(volumes::Mover { node, ..movers.plan(cargo, consignment(number), objects)? });
            }
        }
        if !movers.ensure(&wanted).await? {
            return Ok(None);
        }
        // The first time they are only starting, and the destination waits for them anyway.
        let watched = wanted.iter().filter(|_| self.memory.attempts.gauge.is_some());
        let private = self.executor.tracker.private;
        let looks =
            watched.map(|it| async move { follow(&self.objects, &it.name(), private, Instant::now(), |_| true).await });
        let mut trouble = String::new();
        for status in Objects::each(looks).await.into_iter().flatten() {
            match status.stage {
                MoverStage::Failed(why) => return Err(Failure::Refused(why)),
                _ if trouble.is_empty() => trouble = status.gauge.trouble,
                _ => {}
            }
        }
        Ok(Some(trouble))
    }
}

/// Where a cargo's mover must run: beside the application's pod or, once that is gone, where it was. Empty if unknown.
fn node_of(cargo: &Cargo, pods: &[Object], before: Option<&String>) -> String {
    let mounts = |pod: &&Object| pod.mounted_claims().any(|(claim, _)| cargo.0.contains(claim));
    let placed = pods.iter().filter(mounts).map(|pod| (pod, pod.text("/spec/nodeName"))).filter(|it| !it.1.is_empty());
    let before = before.map(String::as_str);
    let best = placed.min_by_key(|(pod, node)| (pod.is_being_deleted(), Some(*node) != before));
    best.map(|(_, node)| node).or(before).unwrap_or_default().to_owned()
}
