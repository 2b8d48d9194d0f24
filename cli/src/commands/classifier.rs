//! `transship classifier`: a stand-in for a classification service, for trials.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;
use transship_api::{
    AppKey, Environment, Moment, Span,
    resources::{Application, Classification},
};
use transship_runtime::now;

use super::classify::{Class, judge};
use crate::{
    hub::{Hub, get},
    output::{Format, or_none, print},
    patience::Patience,
    target::{Located, Target},
};

#[derive(clap::Args)]
pub struct Classifier {
    /// The applications to flip. Their restrictions are really lifted, so list none that holds real data.
    #[arg(required = true, value_name = "NS/APP")]
    applications: Vec<AppKey>,
    /// Read each NS as the workloads' namespace in this environment.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// The classes that each application goes through, in turn.
    #[arg(long, env = "TRANSSHIP_CLASSES", default_value = "C,NC", value_delimiter = ',', value_name = "A,B")]
    classes: Vec<String>,
    /// The time from one flip to the next.
    #[arg(long, env = "TRANSSHIP_EVERY", default_value = "2m", value_name = "DURATION")]
    every: Span,
    /// End after so many flips, and fail if one did not settle in its time. The default is to go on for ever.
    #[arg(long, env = "TRANSSHIP_ROUNDS", value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    rounds: Option<u64>,
}

/// One event, and what has become of it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Flip<'a> {
    time: Moment,
    application: String,
    classification: &'a str,
    /// It is cleared and ready.
    settled: bool,
    after_seconds: f64,
    clusters: Vec<String>,
    reason: String,
}

/// An application, and the place in `--classes` of the next class that it gets.
struct Subject {
    located: Located,
    next: usize,
}

impl Classifier {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        ensure!(self.every >= Span::from_secs(1), "--every must be at least 1s");
        let classes = self.resolve_classes(hub).await?;
        let mut subjects = self.find_subjects(hub, &classes).await?;
        let mut unsettled = 0;
        for round in 1_u64.. {
            let began = Instant::now();
            unsettled += self.flip_all(hub, &mut subjects, &classes, output).await?;
            if self.rounds == Some(round) {
                break;
            }
            tokio::time::sleep(Duration::from(self.every).saturating_sub(began.elapsed())).await;
        }
        ensure!(unsettled == 0, "{unsettled} of the events did not settle within {}", self.every);
        Ok(())
    }

    async fn resolve_classes(&self, hub: &Hub) -> Result<Vec<Class>> {
        let mut classes = Vec::<Class>::new();
        for word in &self.classes {
            classes.push(Class::resolve(hub, word).await?);
        }
        ensure!(
            classes.windows(2).any(|pair| pair[0].name() != pair[1].name()),
            "--classes must name at least two different classes, like C,NC"
        );
        Ok(classes)
    }

    /// All are found before any is changed. Each begins with the class after the one that it has.
    async fn find_subjects(&self, hub: &Hub, classes: &[Class]) -> Result<Vec<Subject>> {
        let mut subjects = Vec::<Subject>::new();
        for application in self.applications.iter().cloned() {
            let located = Target { application, environment: self.environment.clone() }.locate(hub).await?;
            located.check_known(hub).await?;
            let key = &located.key;
            let stored: Option<Classification> = get(&hub.within(&key.namespace), key.name.as_str()).await?;
            let has = |class: &Class| {
                stored
                    .as_ref()
                    .is_some_and(|it| class.is(&it.spec.classification, located.application.as_ref(), Some(it)))
            };
            let next = classes.iter().position(has).map_or(0, |present| (present + 1) % classes.len());
            if subjects.iter().all(|other| other.located.key != *key) {
                subjects.push(Subject { located, next });
            }
        }
        for subject in &subjects {
            subject.located.ensure_namespace(hub).await?;
        }
        Ok(subjects)
    }

    /// Tells of each event as it settles, or when its time is up. Returns how many did not settle.
    async fn flip_all(&self, hub: &Hub, subjects: &mut [Subject], classes: &[Class], output: Format) -> Result<usize> {
        let (mut patience, mut waiting, mut failed) = (Patience::new(self.every), Vec::new(), 0);
        for Subject { located, next } in subjects {
            let (class, began) = (&classes[*next], Instant::now());
            let Some(sent) = patience.tolerate(class.send(hub, located, None).await)? else {
                failed += 1;
                continue;
            };
            *next = (*next + 1) % classes.len();
            waiting.push((located.key.clone(), class, sent, began));
        }
        while !waiting.is_empty() {
            let is_last_look = !patience.lasts().await;
            for (key, class, sent, began) in std::mem::take(&mut waiting) {
                let (events, applications) = (hub.within(&key.namespace), hub.within::<Application>(&key.namespace));
                let look = tokio::try_join!(get(&events, key.name.as_str()), get(&applications, key.name.as_str()));
                let judged = patience.tolerate(look)?.map(|(stored, application)| {
                    judge(class, &sent, stored.as_ref().unwrap_or(&sent), application.as_ref())
                });
                let (settled, clusters, reason) = match judged {
                    Some(Ok((answer, settled))) if settled || is_last_look => {
                        (settled, answer.clusters.iter().map(ToString::to_string).collect(), answer.reason)
                    }
                    Some(Err(refusal)) => (false, Vec::new(), format!("{refusal:#}")),
                    None if is_last_look => (false, Vec::new(), "Kubernetes did not answer".to_owned()),
                    _ => {
                        waiting.push((key, class, sent, began));
                        continue;
                    }
                };
                let (application, classification) = (key.to_string(), class.name());
                let after_seconds = Span::from(began.elapsed()).millis() as f64 / 1_000.0;
                Flip { time: now(), application, classification, settled, after_seconds, clusters, reason }
                    .tell(output)?;
                failed += usize::from(!settled);
            }
        }
        Ok(failed)
    }
}

impl Flip<'_> {
    fn tell(&self, output: Format) -> Result<()> {
        let Self { time, application, classification, after_seconds, clusters, reason, .. } = self;
        let outcome = match self.settled {
            true => format!("cleared, and ready in {} after {after_seconds:.1} s", or_none(clusters)),
            false => format!("not settled after {after_seconds:.1} s: {reason}"),
        };
        let text =
            output.text(self, |page| page.line(format!("{time} {application} is {classification}: {outcome}")))?;
        match output {
            Format::Json => print(&format!("{}\n", serde_json::to_string(self)?)),
            Format::Yaml => print(&format!("---\n{text}")),
            Format::Table | Format::Csv => print(&text),
        }
    }
}
