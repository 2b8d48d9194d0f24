//! Headless Chromium behind chromedriver, spoken to in WebDriver.

use crate::{
    process::Daemon,
    wait::{PATIENCE, eventually},
};
use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};
use std::{fs, net::IpAddr, process::Command};
use tempfile::TempDir;
use xtask::tools;

/// Chromium ends with chromedriver, because its only link to it is a pipe.
pub struct Driver {
    session: String,
    client: reqwest::Client,
    _daemon: Daemon,
    pub folder: TempDir,
}

impl Driver {
    /// The browser can reach these addresses and no other.
    pub async fn start(reachable: &[IpAddr]) -> Result<Self> {
        let program = tools::find("chromedriver").context("install Debian's chromium and chromium-driver")?;
        let folder = tempfile::tempdir()?;
        let log = folder.path().join("chromedriver.log");
        let daemon = Daemon::start(Command::new(program).arg("--port=0").env("HOME", folder.path()), &log)?;
        let port = eventually("chromedriver to listen", async || {
            let printed = fs::read_to_string(&log)?;
            let port = printed.split_once("successfully on port ").and_then(|(_, rest)| rest.split_once('.'));
            Ok(port.with_context(|| format!("it printed {printed}"))?.0.parse::<u16>()?)
        })
        .await?;
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(PATIENCE).build()?;
        let mut driver = Self { session: format!("http://127.0.0.1:{port}/session"), client, _daemon: daemon, folder };
        let started = driver.call(Method::POST, "", driver.capabilities(reachable)).await?;
        driver.session = format!("{}/{}", driver.session, started["sessionId"].as_str().context("no session")?);
        Ok(driver)
    }

    fn capabilities(&self, reachable: &[IpAddr]) -> Value {
        let exceptions: String = reachable.iter().map(|address| format!(", EXCLUDE {address}")).collect();
        let arguments = [
            "--headless",
            // It refuses to sandbox itself as root.
            "--no-sandbox",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--hide-scrollbars",
            "--force-prefers-reduced-motion",
            &format!("--host-resolver-rules=MAP * ~NOTFOUND{exceptions}"),
            &format!("--user-data-dir={}", self.folder.path().join("profile").display()),
        ];
        let downloads = json!({"download.default_directory": self.folder.path()});
        json!({"capabilities": {"alwaysMatch": {
            "acceptInsecureCerts": true,
            "timeouts": {"script": PATIENCE.as_secs() * 1_000},
            "goog:loggingPrefs": {"browser": "WARNING"},
            "goog:chromeOptions": {"binary": tools::find("chromium"), "args": arguments, "prefs": downloads},
        }}})
    }

    /// A command of the session, by its path below the session's. Returns its `value`.
    pub async fn call(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let request = self.client.request(method, format!("{}{path}", self.session));
        let response = if body.is_null() { request } else { request.json(&body) }.send().await?;
        let (status, mut answer) = (response.status(), response.json::<Value>().await?);
        ensure!(status.is_success(), "the browser refused {path}: {}", answer["value"]["message"]);
        Ok(answer["value"].take())
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.call(Method::POST, path, body).await
    }

    /// A command of the Chrome DevTools Protocol.
    pub async fn devtools(&self, command: &str, parameters: Value) -> Result<Value> {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters})).await
    }
}
