//! Opening and saving files, good and bad.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{browser::Browser, rig, tiers, wait::eventually};

use super::{STAGE, card, fill};

pub const PICKER: &str = ".cv input[type=file]";
const MARKUP: &str = "<img src=x>";

/// Where Save puts the System `shop`.
pub fn download(browser: &Browser) -> PathBuf {
    browser.folder().join("Downloads/shop.yaml")
}

/// Presses Save, and returns what the browser has downloaded.
pub async fn save(browser: &Browser) -> Result<String> {
    browser.click_text(".cv-toolbar button", "Save").await?;
    eventually("the download", async || {
        let text = fs::read_to_string(download(browser))?;
        ensure!(!text.is_empty(), "the browser has only reserved its name");
        Ok(text)
    })
    .await
}

/// Each card's name and place, and each link's port and place.
pub async fn drawing(browser: &Browser) -> Result<Value> {
    let script = "return [...document.querySelectorAll('.cv-card, .cv-label')]
        .map((it) => [it.dataset.name ?? it.firstChild.textContent, it.style.left, it.style.top])";
    browser.run(script, json!([])).await
}

async fn open(browser: &Browser, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
    let file = browser.folder().join(name);
    fs::write(&file, content)?;
    browser.upload(PICKER, &file).await
}

#[test]
fn a_file_is_kept_whole_and_a_bad_one_leaves_the_drawing_alone() -> Result<()> {
    rig::shared(async |rig| {
        let (browser, namespace) = (Browser::as_admin(rig).await?, rig.namespace("opened").await?);
        browser.open(&format!("/#/canvas?namespace={namespace}")).await?;
        browser.sees(STAGE, "Draw a System").await?;

        open(&browser, "example.yaml", tiers::MANIFEST).await?;
        browser.sees(".cv-tabs", "Checked by the hub").await?;
        assert_eq!(browser.texts(".cv-card strong").await?, ["db", "api", "web"]);
        assert_eq!(save(&browser).await?, tiers::MANIFEST);
        fs::remove_file(download(&browser))?;

        browser.click(&card("db")).await?;
        fill(&browser, &[("image", MARKUP)]).await?;
        browser.sees(&card("db"), MARKUP).await?;
        let before = drawing(&browser).await?;
        let changed = |from, to| tiers::MANIFEST.replacen(from, to, 1).into_bytes();
        let bad = [
            ("torn.yaml", changed("replies: 1Mi}", "replies: [1Mi}"), ":10"),
            ("misspelt.yaml", changed("onStop: {scale", "onStop: {scael"), "scael"),
            ("loose.yaml", changed("to: db", "to: nothing"), "nothing"),
            ("other.yaml", changed("kind: System", "kind: Recipe"), "one System"),
            ("image.yaml", b"\x89PNG\r\n".to_vec(), "not text"),
            ("large.yaml", vec![b'#'; 2 << 20], "1 MiB"),
        ];
        for (name, content, cause) in bad {
            open(&browser, name, content).await?;
            browser.sees("dialog h2", &format!("{name} cannot be opened")).await?;
            browser.sees("dialog .notice", cause).await?;
            if name == "misspelt.yaml" {
                browser.screenshot("canvas-bad-file").await?;
            }
            browser.push("Close").await?;
            assert_eq!(drawing(&browser).await?, before, "after {name}");
        }

        browser.open("/#/systems").await?;
        browser.lacks(STAGE, "").await?;
        browser.open("/#/canvas").await?;
        browser.sees(&card("db"), MARKUP).await?;
        let (mut saved, mut expected) = (serde_saphyr::from_str::<Value>(&save(&browser).await?)?, tiers::spec()?);
        tiers::container(&mut expected["components"][0]["manifest"])["image"] = MARKUP.into();
        for component in saved["spec"]["components"].as_array_mut().into_iter().flatten() {
            assert!(component.as_object_mut().and_then(|fields| fields.remove("position")).is_some());
        }
        assert_eq!(saved["spec"], expected);
        browser.is_quiet_but_for(&[400]).await
    })
}
