//! Questions to private clusters, and their answers. All clusters are asked at once, and a slow one is left out.
//!
//! A decision outdates the chosen cluster's other answers, so applications that wait are woken one after another,
//! and that cluster is asked again for all of them in one message.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::Notify;
use transship_api::{
    AppKey, ClusterName,
    ledger::{Quote, Reason, Why},
    wire::{Bid, PodGroup, Price, Question},
};

/// How long a decision waits for a cluster.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long an answer is used, unless a reservation outdates it.
const VALID_FOR: Duration = Duration::from_secs(15);
/// Questions in one poll's answer, and questions that may be open with one cluster.
const BATCH: usize = 128;
const MOST_OPEN: usize = 10_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Asker {
    Application(AppKey),
    /// One request to `POST /quotes`.
    Caller(u64),
}

/// An asker, and the hash of its pods.
pub type Subject = (Asker, u64);

#[derive(Default)]
pub struct Tenders {
    open: HashMap<Subject, Tender>,
    desks: HashMap<ClusterName, Desk>,
    /// The tenders that a decision waits for, oldest first.
    line: BTreeMap<u64, Subject>,
    hasher: RandomState,
    serial: u64,
}

struct Tender {
    place: u64,
    pods: Vec<PodGroup>,
    asked: HashMap<ClusterName, Asked>,
    awaited: HashSet<ClusterName>,
    complete: Arc<Notify>,
}

struct Asked {
    id: u64,
    at: Instant,
    /// The newest reservation that the cluster was told of with the question.
    knows: u64,
    answer: Option<Bid>,
}

#[derive(Default)]
struct Desk {
    unsent: VecDeque<u64>,
    unanswered: HashMap<u64, (Subject, Instant)>,
    /// It has missed a deadline, and is not waited for until it meets one.
    slow: bool,
    knock: Arc<Notify>,
}

impl Desk {
    /// False: too many questions are open.
    fn ask(
        &mut self,
        cluster: &ClusterName,
        (subject, tender): (&Subject, &mut Tender),
        id: u64,
        now: Instant,
    ) -> bool {
        let has_room = self.unanswered.len() < MOST_OPEN;
        if has_room {
            tender.asked.insert(cluster.clone(), Asked { id, at: now, knows: 0, answer: None });
            self.unanswered.insert(id, (subject.clone(), now));
            self.unsent.push_back(id);
            self.knock.notify_one();
        }
        has_room
    }
}

impl Tenders {
    pub fn caller(&mut self) -> Asker {
        self.serial += 1;
        Asker::Caller(self.serial)
    }

    /// Begins a round of [`Self::quote`]s.
    pub fn open(&mut self, asker: &Asker, pods: &[PodGroup]) -> Subject {
        let subject = (asker.clone(), self.hasher.hash_one(pods));
        self.serial += 1;
        let tender = self.open.entry(subject.clone()).or_insert_with(|| Tender {
            place: self.serial,
            pods: pods.to_vec(),
            asked: HashMap::new(),
            awaited: HashSet::new(),
            complete: Arc::default(),
        });
        tender.awaited.clear();
        self.line.remove(&tender.place);
        subject
    }

    /// A cluster's answer, and when that may be another. It is asked unless it has been since the reservation `newest`.
    pub fn quote(
        &mut self,
        subject: &Subject,
        cluster: &ClusterName,
        newest: u64,
        now: Instant,
    ) -> (Result<Quote, Reason>, Instant) {
        let left_out = || Err(Reason::new(Why::Silent, format!("it gave no quote within {} s", PATIENCE.as_secs())));
        let desk = self.desks.entry(cluster.clone()).or_default();
        let is_good = |asked: &Asked| now < asked.at + VALID_FOR && (asked.answer.is_none() || asked.knows >= newest);
        let is_outdated = |tender: &Tender| tender.asked.get(cluster).is_some_and(|asked| !is_good(asked));
        let others = if self.open.get(subject).is_some_and(is_outdated) && !desk.slow { BATCH - 1 } else { 0 };
        for other in self.line.values().take(others) {
            if let Some(tender) = self.open.get_mut(other).filter(|tender| is_outdated(tender)) {
                self.serial += 1;
                if desk.ask(cluster, (other, tender), self.serial, now) {
                    tender.awaited.insert(cluster.clone());
                }
            }
        }
        let Some(tender) = self.open.get_mut(subject) else { return (left_out(), now) };
        if !tender.asked.get(cluster).is_some_and(is_good) {
            self.serial += 1;
            desk.ask(cluster, (subject, tender), self.serial, now);
        }
        let Some(asked) = tender.asked.get(cluster).filter(|it| is_good(it)) else {
            return (left_out(), now + PATIENCE);
        };
        desk.slow |= asked.answer.is_none() && now >= asked.at + PATIENCE;
        let answer = match &asked.answer {
            Some(Bid { price: Some(Price { hourly, currency }), .. }) => {
                Ok(Quote { hourly: *hourly, currency: currency.clone(), private: true, ..Quote::free(cluster.clone()) })
            }
            Some(_) => {
                Err(Reason::new(Why::NoRoom, "it says that the pods cannot run there, and keeps the cause private"))
            }
            None if desk.slow => left_out(),
            None => {
                tender.awaited.insert(cluster.clone());
                self.line.insert(tender.place, subject.clone());
                return (Err(Reason::new(Why::Asked, "it has been asked for a quote")), asked.at + PATIENCE);
            }
        };
        (answer, asked.at + VALID_FOR)
    }

    /// Rings when a caller's last awaited answer has come.
    pub fn completion(&self, subject: &Subject) -> Option<Arc<Notify>> {
        self.open.get(subject).map(|tender| tender.complete.clone())
    }

    /// Rings when a cluster has questions.
    pub fn knock(&mut self, cluster: &ClusterName) -> Arc<Notify> {
        self.desks.entry(cluster.clone()).or_default().knock.clone()
    }

    /// The questions to send now, along with all reservations up to `newest`.
    pub fn take(&mut self, cluster: &ClusterName, newest: u64) -> Vec<Question> {
        let Some(desk) = self.desks.get_mut(cluster) else { return Vec::new() };
        let question = |id: u64| {
            let tender = self.open.get_mut(&desk.unanswered.get(&id)?.0)?;
            tender.asked.get_mut(cluster).filter(|asked| asked.id == id)?.knows = newest;
            Some(Question { id, pods: tender.pods.clone() })
        };
        let questions = desk.unsent.drain(..desk.unsent.len().min(BATCH)).filter_map(question).collect();
        if !desk.unsent.is_empty() {
            desk.knock.notify_one();
        }
        questions
    }

    /// Returns the applications that had stopped waiting for these answers.
    pub fn file(&mut self, cluster: &ClusterName, bids: Vec<Bid>, now: Instant) -> Vec<AppKey> {
        let (Some(desk), mut late) = (self.desks.get_mut(cluster), Vec::new()) else { return Vec::new() };
        for bid in bids {
            let Some((subject, at)) = desk.unanswered.remove(&bid.id) else { continue };
            desk.slow &= now >= at + PATIENCE;
            let Some(tender) = self.open.get_mut(&subject) else { continue };
            let Some(asked) = tender.asked.get_mut(cluster).filter(|asked| asked.id == bid.id) else { continue };
            asked.answer = Some(bid);
            match (tender.awaited.remove(cluster), subject.0) {
                (false, Asker::Application(key)) => late.push(key),
                (true, Asker::Caller(_)) if tender.awaited.is_empty() => tender.complete.notify_one(),
                _ => {}
            }
        }
        late
    }

    /// The application that has waited longest of those that have all their answers.
    pub fn next_in_line(&mut self) -> Option<AppKey> {
        let (place, key) = self.line.iter().find_map(|(place, subject)| match &subject.0 {
            Asker::Application(key) if self.open.get(subject)?.awaited.is_empty() => Some((*place, key.clone())),
            _ => None,
        })?;
        self.line.remove(&place);
        Some(key)
    }

    pub fn sweep(&mut self, exists: impl Fn(&ClusterName) -> bool, now: Instant) {
        self.open.retain(|_, tender| tender.asked.values().any(|asked| now < asked.at + VALID_FOR));
        self.line.retain(|_, subject| self.open.contains_key(subject));
        self.desks.retain(|cluster, desk| {
            desk.unanswered.retain(|_, (_, at)| now < *at + VALID_FOR);
            desk.unsent.retain(|id| desk.unanswered.contains_key(id));
            exists(cluster)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(tenders: &mut Tenders, application: &str, newest: u64, now: Instant) -> Option<Why> {
        let subject = tenders.open(&Asker::Application(application.parse().unwrap()), &[]);
        tenders.quote(&subject, &"site".parse().unwrap(), newest, now).0.err().map(|reason| reason.code)
    }

    /// How many questions there were.
    fn answer(tenders: &mut Tenders, newest: u64, now: Instant) -> usize {
        let (site, price) = ("site".parse().unwrap(), Price { hourly: None, currency: "EUR".into() });
        let bids: Vec<_> =
            tenders.take(&site, newest).iter().map(|it| Bid { id: it.id, price: Some(price.clone()) }).collect();
        let count = bids.len();
        tenders.file(&site, bids, now);
        count
    }

    #[test]
    fn an_answer_serves_until_a_reservation_or_time_outdates_it() {
        let (tenders, now) = (&mut Tenders::default(), Instant::now());
        assert_eq!(["a/x", "a/y", "a/x"].map(|it| ask(tenders, it, 0, now)), [Some(Why::Asked); 3]);
        assert_eq!((tenders.next_in_line(), answer(tenders, 0, now)), (None, 2));
        assert_eq!((tenders.next_in_line(), ask(tenders, "a/x", 0, now)), ("a/x".parse().ok(), None));
        assert_eq!((tenders.next_in_line(), ask(tenders, "a/y", 1, now)), ("a/y".parse().ok(), Some(Why::Asked)));
        assert_eq!((answer(tenders, 1, now), ask(tenders, "a/y", 1, now)), (1, None));
        assert_eq!(ask(tenders, "a/y", 1, now + VALID_FOR), Some(Why::Asked));
        tenders.sweep(|_| true, now + 2 * VALID_FOR);
        assert!(tenders.open.is_empty() && tenders.line.is_empty() && answer(tenders, 1, now) == 0);
    }

    #[test]
    fn a_cluster_that_was_chosen_is_asked_again_for_all_who_wait_at_once() {
        let (tenders, now) = (&mut Tenders::default(), Instant::now());
        assert_eq!(["a/x", "a/y", "a/z"].map(|it| ask(tenders, it, 0, now)), [Some(Why::Asked); 3]);
        assert_eq!((answer(tenders, 0, now), ask(tenders, "a/x", 0, now)), (3, None));
        assert_eq!((ask(tenders, "a/y", 1, now), tenders.next_in_line()), (Some(Why::Asked), None));
        assert_eq!((answer(tenders, 1, now), ["a/y", "a/z"].map(|it| ask(tenders, it, 1, now))), (2, [None; 2]));
    }

    #[test]
    fn a_slow_cluster_is_waited_for_once_and_again_when_it_has_answered_in_time() {
        let (tenders, now) = (&mut Tenders::default(), Instant::now());
        let later = now + PATIENCE;
        assert_eq!([now, later].map(|at| ask(tenders, "a/x", 0, at)), [Some(Why::Asked), Some(Why::Silent)]);
        assert_eq!(ask(tenders, "a/y", 0, later), Some(Why::Silent));
        answer(tenders, 0, later);
        assert_eq!(["a/x", "a/z"].map(|it| ask(tenders, it, 0, later)), [None, Some(Why::Asked)]);
    }
}
