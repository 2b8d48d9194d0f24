//! The console in a real browser. Every look at a page waits, with a bound, until it shows what is asked for.

mod driver;
mod input;

pub use input::key;

use crate::{rig::Rig, wait::eventually};
use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use driver::Driver;
use http::Method;
use serde_json::{Value, json};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Names the folder for screenshots. Without it none are taken.
const SCREENS: &str = "FLEET_SCREENS";
const FIND: &str = "const [selector, text] = arguments;
    const has = (it) => (it.innerText ?? it.textContent).includes(text) || it.ariaLabel === text;
    return [...document.querySelectorAll(selector)].find((it) => it.checkVisibility() && has(it));";

/// A window of 1440 by 900 pixels, with a profile of its own.
pub struct Browser {
    driver: Driver,
    hub: String,
}

impl Browser {
    /// Nobody is signed in, and no page is open.
    pub async fn start(rig: &Rig) -> Result<Self> {
        let driver = Driver::start(&[rig.fleet().address(), rig.fleet().hub().fabric_address()]).await?;
        let browser = Self { driver, hub: rig.hub().url.clone() };
        browser.resize(1440, 900).await?;
        Ok(browser)
    }

    /// Signed in as the administrator of the hub's cluster.
    pub async fn as_admin(rig: &Rig) -> Result<Self> {
        let browser = Self::start(rig).await?;
        browser.open("/").await?;
        browser.sign_in(rig.fleet().hub().admin_token()).await?;
        Ok(browser)
    }

    /// Fills in the sign-in form, which must be showing.
    pub async fn sign_in(&self, token: &str) -> Result<()> {
        self.fill("input[name=token]", &format!("{token}{}", key::ENTER)).await?;
        self.sees("nav", "Applications").await
    }

    /// Goes to a path of the hub, such as `/#/fleet`, or to a whole address.
    pub async fn open(&self, path: &str) -> Result<()> {
        let url = if path.starts_with('/') { format!("{}{path}", self.hub) } else { path.to_owned() };
        self.driver.post("/url", json!({"url": url})).await.map(drop)
    }

    pub async fn reload(&self) -> Result<()> {
        self.driver.post("/refresh", json!({})).await.map(drop)
    }

    pub async fn url(&self) -> Result<String> {
        Ok(serde_json::from_value(self.driver.call(Method::GET, "/url", Value::Null).await?)?)
    }

    /// Of the page that is open.
    pub async fn forget_cookie(&self, name: &str) -> Result<()> {
        self.driver.call(Method::DELETE, &format!("/cookie/{name}"), Value::Null).await.map(drop)
    }

    pub async fn resize(&self, width: u32, height: u32) -> Result<()> {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.driver.devtools("Emulation.setDeviceMetricsOverride", size).await.map(drop)
    }

    /// Runs the body of a function in the page, with `arguments`. A promise that it returns is awaited.
    pub async fn run(&self, script: &str, arguments: Value) -> Result<Value> {
        self.driver.post("/execute/sync", json!({"script": script, "args": arguments})).await
    }

    /// The text of each match of a CSS selector, as it is now.
    pub async fn texts(&self, selector: &str) -> Result<Vec<String>> {
        let script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.innerText ?? it.textContent)";
        Ok(serde_json::from_value(self.run(script, json!([selector])).await?)?)
    }

    /// Waits until a visible match of a CSS selector has this text in it.
    pub async fn sees(&self, selector: &str, text: &str) -> Result<()> {
        self.element(selector, text).await.map(drop)
    }

    /// Waits until none has.
    pub async fn lacks(&self, selector: &str, text: &str) -> Result<()> {
        let gone = eventually(&format!("{selector} with {text:?} to go"), async || {
            ensure!(self.run(FIND, json!([selector, text])).await?.is_null(), "it is still there");
            Ok(())
        })
        .await;
        self.explained(gone).await
    }

    /// Waits for a visible match with this text in it, and returns WebDriver's reference to it.
    pub async fn element(&self, selector: &str, text: &str) -> Result<Value> {
        let found = eventually(&format!("{selector} to show {text:?}"), async || self.find(selector, text).await).await;
        self.explained(found).await
    }

    async fn find(&self, selector: &str, text: &str) -> Result<Value> {
        Some(self.run(FIND, json!([selector, text])).await?).filter(|it| !it.is_null()).context("there is none")
    }

    /// Adds what the page shows and has logged to a failure.
    async fn explained<T>(&self, outcome: Result<T>) -> Result<T> {
        let Err(error) = outcome else { return outcome };
        drop(self.screenshot(&format!("failed-{:04x}", fastrand::u16(..))).await);
        let (shown, logged) = (self.texts("body").await.unwrap_or_default().concat(), self.complaints().await);
        Err(error.context(format!("the browser has logged {logged:#?}, and shows: {shown:.3000}")))
    }

    /// The errors and warnings since the last call: exceptions, breaches of the content security policy, failed requests.
    pub async fn complaints(&self) -> Result<Vec<String>> {
        let entries = self.driver.post("/se/log", json!({"type": "browser"})).await?;
        Ok(entries.as_array().into_iter().flatten().filter_map(|it| Some(it["message"].as_str()?.to_owned())).collect())
    }

    /// Fails if the browser has logged anything but answers with these statuses.
    pub async fn is_quiet_but_for(&self, statuses: &[u16]) -> Result<()> {
        let mut complaints = self.complaints().await?;
        complaints.retain(|line| !statuses.iter().any(|status| line.contains(&format!("a status of {status}"))));
        ensure!(complaints.is_empty(), "the browser has logged {complaints:#?}");
        Ok(())
    }

    /// Makes the system's theme `light` or `dark`.
    pub async fn prefer(&self, theme: &str) -> Result<()> {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": theme}]});
        self.driver.devtools("Emulation.setEmulatedMedia", features).await.map(drop)
    }

    /// Writes `NAME-dark.png` and `NAME-light.png`, if `FLEET_SCREENS` names a folder.
    pub async fn screenshot(&self, name: &str) -> Result<()> {
        let Some(folder) = env::var_os(SCREENS).map(PathBuf::from) else { return Ok(()) };
        fs::create_dir_all(&folder)?;
        for theme in ["dark", "light"] {
            self.prefer(theme).await?;
            let image = self.driver.call(Method::GET, "/screenshot", Value::Null).await?;
            let image = BASE64_STANDARD.decode(image.as_str().context("the browser gave no image")?)?;
            fs::write(folder.join(format!("{name}-{theme}.png")), image)?;
        }
        Ok(())
    }

    /// Where downloads go. It vanishes with the browser.
    pub fn folder(&self) -> &Path {
        self.driver.folder.path()
    }
}

fn id_of(element: &Value) -> Result<&str> {
    element.as_object().and_then(|fields| fields.values().next()?.as_str()).context("that is no element")
}
