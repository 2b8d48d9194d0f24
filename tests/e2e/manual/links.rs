//! Links within the checkout lead somewhere.

use anyhow::Result;
use transship_tests::manual::{self, Page};
use xtask::workspace;

/// As GitHub names a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn targets(page: &Page) -> impl Iterator<Item = &str> {
    let all = page.prose.split("](").skip(1).filter_map(|rest| rest.split([')', ' ']).next());
    all.filter(|target| !target.contains("://"))
}

fn resolves(page: &Page, target: &str) -> bool {
    let (file, fragment) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    match fragment {
        "" => workspace().join(path).exists(),
        _ => Page::read(path).is_ok_and(|linked| linked.headings.iter().any(|it| anchor(it) == fragment)),
    }
}

#[test]
fn every_link_and_anchor_resolves() -> Result<()> {
    let pages = manual::pages()?;
    let links: Vec<_> = pages.iter().flat_map(|page| targets(page).map(move |target| (page, target))).collect();
    assert!(links.len() > 100, "only {} links were found", links.len());
    let broken = links.into_iter().filter(|(page, target)| !resolves(page, target));
    let broken: Vec<_> = broken.map(|(page, target)| format!("{}: {target}", page.path.display())).collect();
    assert!(broken.is_empty(), "{broken:#?}");
    Ok(())
}
