//! Searching and paging, so that an answer is as small for a large fleet as for a small one.

use serde::{Deserialize, Serialize};
use transship_api::{ClusterName, Namespace};

const USUAL_ROWS: usize = 25;
const MOST_ROWS: usize = 500;
const MOST_WORDS: usize = 10;

/// The query of any list. Each reads what applies to it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    /// From 1.
    page: usize,
    limit: Option<usize>,
    pub namespace: Option<Namespace>,
    pub cluster: Option<ClusterName>,
    pub application: Option<String>,
    pub location: Option<String>,
    pub state: String,
    pub sort: String,
}

#[derive(Serialize)]
pub struct Page<T> {
    total: usize,
    page: usize,
    pages: usize,
    pub items: Vec<T>,
}

impl Search {
    /// Whether a text has every word of the search, in any letter case. It is made only if there are words.
    pub fn finds(&self, text: impl FnOnce() -> String) -> bool {
        self.q.trim().is_empty() || {
            let text = text().to_lowercase();
            self.q.split_whitespace().take(MOST_WORDS).all(|word| text.contains(&word.to_lowercase()))
        }
    }

    /// A page past the end is the last one, since a list may shrink under a link.
    pub fn page<T>(&self, all: Vec<T>) -> Page<T> {
        let (total, rows) = (all.len(), self.limit.unwrap_or(USUAL_ROWS).clamp(1, MOST_ROWS));
        let pages = total.div_ceil(rows).max(1);
        let page = self.page.clamp(1, pages);
        Page { total, page, pages, items: all.into_iter().skip((page - 1) * rows).take(rows).collect() }
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { total, page, pages, items } = self;
        Page { total, page, pages, items: items.into_iter().map(convert).collect() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_pages_hold_each_row_once(rows in 0..1_200_usize, limit in prop::option::of(0..700_usize)) {
            let at = |page| Search { page, limit, ..Search::default() }.page(Vec::from_iter(0..rows));
            let pages = at(0).pages;
            prop_assert_eq!(Vec::from_iter((1..=pages).flat_map(|page| at(page).items)), Vec::from_iter(0..rows));
            prop_assert_eq!(at(usize::MAX).items, at(pages).items);
            prop_assert!(at(1).items.len() <= MOST_ROWS);
        }
    }

    #[test]
    fn every_word_must_be_found() {
        let finds = |q: &str| Search { q: q.into(), ..Search::default() }.finds(|| "Zürich region=eu-west".into());
        assert_eq!(["", " ZÜR  region=eu ", "zürich us", ".*"].map(finds), [true, true, false, false]);
    }
}
