//! Gathers those that have the same trouble, so that each trouble is told once.

use transship_doctor::{Finding, some_of};

#[derive(Default)]
pub struct Troubles(Vec<(Finding, Vec<String>)>);

impl Troubles {
    pub fn add(&mut self, subject: String, finding: Finding) {
        match self.0.iter_mut().find(|(known, _)| *known == finding) {
            Some((_, subjects)) => subjects.push(subject),
            None => self.0.push((finding, vec![subject])),
        }
    }

    pub fn or(self, all_is_well: Finding) -> Vec<Finding> {
        let told = |(finding, subjects): (Finding, Vec<String>)| Finding {
            message: format!("{}: {}", some_of(&subjects), finding.message),
            ..finding
        };
        if self.0.is_empty() { vec![all_is_well] } else { self.0.into_iter().map(told).collect() }
    }
}
