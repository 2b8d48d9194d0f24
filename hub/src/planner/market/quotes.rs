//! The oracle, fed with the agents' room less what is reserved, and with private clusters' own answers.

use std::{cell::RefCell, sync::Arc, time::Instant};

use transship_api::{
    ClassName, ClusterName,
    ledger::{Decision, Quote, Why},
    wire::{PodGroup, QuoteRequest},
};
use transship_oracle::{Candidate, Capacity, Choice, rank};
use transship_protocol::hub::{Offers, Oracle, Terms};

use super::tenders::{Asker, Subject};
use crate::{
    cache::Stores,
    planner::{Planner, memory::Memory},
};

pub(in crate::planner) struct Market<'a> {
    stores: &'a Stores,
    memory: &'a Memory,
    asker: Asker,
    tendered: RefCell<Option<Tendered>>,
}

/// Private clusters had a part in the offers.
pub(in crate::planner) struct Tendered {
    subject: Subject,
    /// Some answer is still awaited.
    pub waiting: bool,
    /// When the wait ends, or an answer expires.
    pub until: Instant,
}

/// All that a choice needs of the planner's memory.
#[derive(Default)]
struct Gathered {
    /// The clusters whose room is known, each with whether it is preferred.
    open: Vec<(ClusterName, bool, Arc<Capacity>)>,
    /// What the rest have to say.
    others: Offers,
}

/// A request for quotes that needs no lock any more.
pub struct Enquiry {
    gathered: Gathered,
    chooser: transship_oracle::Planner,
}

impl Gathered {
    fn choose(self, chooser: &transship_oracle::Planner, pods: &[PodGroup], most: usize) -> Offers {
        let Self { open, others } = self;
        let candidates: Vec<_> = open
            .iter()
            .map(|(cluster, preferred, capacity)| Candidate { cluster, capacity, preferred: *preferred })
            .collect();
        let Choice { mut quotes, mut refused } = chooser.choose(pods, &candidates, most);
        if !others.quotes.is_empty() {
            quotes.extend(others.quotes);
            rank(&mut quotes);
            quotes.sort_by_key(|quote| !quote.preferred);
        }
        refused.extend(others.refused);
        Offers { quotes, refused }
    }
}

impl Enquiry {
    /// What the pods would cost in each cluster, or why they cannot run there. This can take seconds.
    pub fn answer(self, pods: &[PodGroup]) -> Decision {
        self.gathered.choose(&self.chooser, pods, usize::MAX).in_full()
    }
}

impl<'a> Market<'a> {
    pub fn new(stores: &'a Stores, memory: &'a Memory, asker: Asker) -> Self {
        Self { stores, memory, asker, tendered: RefCell::default() }
    }

    pub fn tendered(&self) -> Option<Tendered> {
        self.tendered.take()
    }

    /// Each cluster comes with whether it is preferred, and with its newest reservation.
    fn add_private(&self, offers: &mut Offers, pods: &[PodGroup], clusters: &[(&ClusterName, bool, u64)]) {
        let (mut tenders, now) = (self.memory.tenders.borrow_mut(), Instant::now());
        let (subject, mut ends) = (tenders.open(&self.asker, pods), Vec::new());
        for &(cluster, preferred, newest) in clusters {
            let (answer, until) = tenders.quote(&subject, cluster, newest, now);
            ends.push(until);
            match answer {
                Ok(quote) => offers.quotes.push(Quote { preferred, ..quote }),
                Err(reason) => offers.refused.push((cluster.clone(), reason)),
            }
        }
        let waiting = offers.refused.iter().any(|(_, reason)| reason.code == Why::Asked);
        self.tendered.replace(ends.into_iter().min().map(|until| Tendered { subject, waiting, until }));
    }

    fn gather(&self, pods: &[PodGroup], clusters: &[(&ClusterName, bool)]) -> Gathered {
        let own = if let Asker::Application(key) = &self.asker { Some(key) } else { None };
        let reserved = self.memory.reservations.by_cluster(own);
        let (mut gathered, mut private) = (Gathered::default(), Vec::new());
        for &(cluster, preferred) in clusters {
            let reserved = reserved.get(cluster).map_or(&[][..], Vec::as_slice);
            let Some(known) = self.stores.clusters.get(cluster) else { continue };
            match self.memory.room(cluster) {
                Ok(room) if room.private => {
                    private.push((cluster, preferred, reserved.last().map_or(0, |newest| newest.serial)));
                }
                Ok(room) => {
                    gathered.open.push((cluster.clone(), preferred, room.capacity(self.stores, known, reserved)))
                }
                Err(reason) => gathered.others.refused.push((cluster.clone(), reason)),
            }
        }
        if !private.is_empty() {
            self.add_private(&mut gathered.others, pods, &private);
        }
        gathered
    }
}

impl Oracle for Market<'_> {
    fn offers(&self, pods: &[PodGroup], clusters: &[(&ClusterName, bool)], most: usize) -> Offers {
        self.gather(pods, clusters).choose(&self.memory.chooser, pods, most)
    }
}

impl Planner {
    /// Waits for an environment's private clusters, and takes the room of the others as it is then.
    pub async fn enquire(&self, request: &QuoteRequest, class: Option<&ClassName>) -> Enquiry {
        let asker = self.memory.lock().tenders.get_mut().caller();
        let environment = request.environment.clone().unwrap_or_default();
        loop {
            let (completion, until) = {
                let stores = self.hub.cache.read();
                let memory = self.memory.lock();
                let (policies, tolerations) = (&stores.rules, &request.tolerations);
                let terms = Terms { class, policies, namespace: None, tolerations, requires: None };
                let members = self.members_of(&stores, &memory, &environment);
                let (admitted, barred) = terms.sift(members.map(|(name, _, member)| (name, member)));
                let market = Market::new(&stores, &memory, asker.clone());
                let mut gathered = market.gather(&request.pods, &admitted);
                let Some(Tendered { subject, waiting: true, until }) = market.tendered() else {
                    gathered.others.refused.extend(barred.refused);
                    return Enquiry { gathered, chooser: memory.chooser.clone() };
                };
                (memory.tenders.borrow().completion(&subject), until)
            };
            drop(tokio::time::timeout_at(until.into(), completion.unwrap_or_default().notified()).await);
        }
    }
}
