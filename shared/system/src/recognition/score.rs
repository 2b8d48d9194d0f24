//! The score by which an object may be a custom resource's, and the threshold that it has to pass.

use std::fmt;

use transship_snapshot::Object;

/// Kubernetes rounds times down to the second, so the difference of two is off by less than this.
const RESOLUTION: f64 = 1.0;
/// The time factor of an object that came three seconds beside the expected moment.
const TIMELY: f64 = 0.01;

/// e^(−(t−α)²/2) × (l₁+l₂)²/(4L²).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// t, by the timestamps.
    seconds: i64,
    /// α.
    delay: f64,
    /// l₁, l₂ and L.
    in_name: usize,
    in_label: usize,
    length: usize,
}

fn longest_common(kind: &str, text: &str) -> usize {
    let (kind, text) = (kind.as_bytes(), text.as_bytes());
    let run = |(a, b): (usize, usize)| {
        kind[a..].iter().zip(&text[b..]).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    (0..kind.len()).flat_map(|a| (0..text.len()).map(move |b| (a, b))).map(run).max().unwrap_or(0)
}

pub(super) fn label_values(object: &Object) -> impl Iterator<Item = &str> {
    object.at("/metadata/labels").as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str())
}

impl Score {
    /// Of an object that was created this many seconds after a resource of this kind was applied.
    pub fn new(kind: &str, object: &Object, seconds: i64, delay: f64) -> Self {
        let in_label = label_values(object).map(|value| longest_common(kind, value)).max().unwrap_or(0);
        Self { seconds, delay, in_name: longest_common(kind, object.name()), in_label, length: kind.len().max(1) }
    }

    pub fn name_factor(self) -> f64 {
        ((self.in_name + self.in_label) as f64 / (2 * self.length) as f64).powi(2)
    }

    /// For the most favourable t that the timestamps allow.
    pub fn time_factor(self) -> f64 {
        let off = ((self.seconds as f64 - self.delay).abs() - RESOLUTION).max(0.0);
        if self.seconds < 0 { 0.0 } else { (-off * off / 2.0).exp() }
    }

    pub fn value(self) -> f64 {
        self.time_factor() * self.name_factor()
    }

    pub(super) fn is_timely(self) -> bool {
        self.time_factor() >= TIMELY
    }

    /// Any two words share a letter or two. This asks for more than half of the kind.
    pub(super) fn resembles_kind(self) -> bool {
        2 * self.in_name.max(self.in_label) > self.length
    }

    pub(super) fn spells_kind(self) -> bool {
        self.in_name.max(self.in_label) == self.length
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, delay, in_name, in_label, length } = *self;
        let (value, time, name) = (self.value(), self.time_factor(), self.name_factor());
        write!(formatter, "score {value:.3} = time {time:.3} (t={seconds}s, α={delay:.2}s) ")?;
        write!(formatter, "× name {name:.3} (l₁={in_name}, l₂={in_label}, L={length})")
    }
}

/// Otsu's threshold: the middle of the gap that gives the greatest variance between the scores below and those above.
/// 0 if they are all alike.
pub fn otsu(mut scores: Vec<f64>) -> f64 {
    scores.sort_by(f64::total_cmp);
    let (total, count): (f64, f64) = (scores.iter().sum(), scores.len() as f64);
    let (mut below, mut sum, mut best) = (0.0, 0.0, (0.0, 0.0));
    for pair in scores.windows(2) {
        (below, sum) = (below + 1.0, sum + pair[0]);
        let above = count - below;
        let variance = below * above * ((total - sum) / above - sum / below).powi(2);
        if pair[0] < pair[1] && variance > best.0 {
            best = (variance, f64::midpoint(pair[0], pair[1]));
        }
    }
    best.1
}
