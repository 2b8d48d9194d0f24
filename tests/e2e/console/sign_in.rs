//! Sessions: how they begin and end, and that no other site can use one.

use std::{fs, sync::Arc};

use anyhow::{Context, Result};
use http::{Method, Response, header};
use serde_json::json;
use transship_tests::{
    browser::{Browser, key},
    hub_api::Answer,
    rig,
    wait::eventually,
};

use super::{
    issuer::{self, Issuer},
    site::Site,
};

const TOKEN_COOKIE: &str = "__Host-transship-token-0";

#[test]
fn a_token_begins_a_session_that_only_the_consoles_own_pages_can_use() -> Result<()> {
    rig::shared(async |rig| {
        let (browser, token, hub) = (Browser::start(rig).await?, rig.fleet().hub().admin_token(), &rig.hub().url);
        browser.open("/#/audit").await?;
        browser.sees("h1", "Sign in").await?;
        browser.screenshot("sign-in").await?;
        browser.fill("[name=token]", &format!("not.a.token{}", key::ENTER)).await?;
        browser.sees("[role=alert]", "does not accept this token").await?;
        browser.sign_in(token).await?;
        browser.sees("h1", "Audit").await?;
        let readable = "return [document.cookie, localStorage.length, sessionStorage.length]";
        assert_eq!(browser.run(readable, json!([])).await?, json!(["", 0, 0]));
        browser.is_quiet_but_for(&[401]).await?;

        let markup = "try { document.body.innerHTML = '<b>'; } catch (error) { return error.name; }";
        assert_eq!(browser.run(markup, json!([])).await?, "TypeError");
        let page = || Ok(Response::builder().header(header::CONTENT_TYPE, "text/html").body("<p>Hello".to_owned())?);
        let elsewhere = Site::start(rig.fleet().address(), Arc::new(move |_, _| page())).await?;
        let outward = "return fetch(arguments[0], {mode: 'no-cors'}).then(() => 'sent', (error) => error.name)";
        assert_eq!(browser.run(outward, json!([elsewhere.url])).await?, "TypeError");
        assert!(browser.complaints().await?.concat().contains("connect-src"));

        browser.open(&elsewhere.url).await?;
        let forged = "const [url, how] = arguments;
            const options = {method: 'POST', credentials: 'include', body: '{\"name\": \"forged\"}', ...how};
            return fetch(url, options).then((answer) => answer.type, (error) => error.name)";
        let joining = format!("{hub}/console/api/clusters");
        assert_eq!(browser.run(forged, json!([joining, {"mode": "no-cors"}])).await?, "opaque");
        assert_eq!(browser.run(forged, json!([joining, {"headers": {"transship-console": "1"}}])).await?, "TypeError");
        rig.api().get("/clusters/forged").await?.with_status(404)?;

        // What a browser would send if it disregarded SameSite, or from another port of the hub's host.
        let cookie = format!("{TOKEN_COOKIE}={token}");
        let (own, sibling) = (("transship-console", "1"), ("sec-fetch-site", "same-site"));
        for (method, path, headers, status) in [
            (Method::GET, "/console/api/fleet", &[own][..], 200),
            (Method::GET, "/console/api/fleet", &[], 401),
            (Method::GET, "/console/api/fleet", &[own, sibling], 403),
            (Method::POST, "/classifications", &[], 401),
            (Method::POST, "/console/api/clusters", &[], 401),
            (Method::POST, "/console/api/session", &[], 403),
            (Method::DELETE, "/console/api/session", &[own, sibling], 403),
            (Method::GET, "/console/biome.json", &[], 404),
            (Method::GET, "/console/..%2FCargo.toml", &[], 404),
        ] {
            let request = rig.api().with_token(None).request(method.clone(), path).header(header::COOKIE, &cookie);
            let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
            assert_eq!(Answer::of(request).await?.status, status, "{method} {path} with {headers:?}");
        }

        browser.open("/").await?;
        browser.push("Sign out").await?;
        browser.sees("h1", "Sign in").await?;
        browser.reload().await?;
        browser.sees("h1", "Sign in").await
    })
}

#[test]
fn a_provider_signs_a_user_in_and_renews_the_session_on_any_replica() -> Result<()> {
    rig::exclusive(async |rig| {
        let (issuer, browser) = tokio::try_join!(Issuer::start(rig), Browser::start(rig))?;
        let [ca, secret] = ["issuer.crt", "client-secret"].map(|name| browser.folder().join(name));
        fs::write(&ca, &issuer.site.ca)?;
        fs::write(&secret, format!("{}\n", issuer::SECRET))?;
        // The first replica plans, so this one has to pass the fleet's page on.
        let replica = rig.second_hub();
        let restarted = replica.process.restart_with(|launch| {
            launch.set("--oidc-issuer", &issuer.site.url).set("--oidc-client-id", issuer::CLIENT);
            launch.set("--oidc-ca-file", ca.display()).set("--oidc-client-secret-file", secret.display());
            launch.set("--oidc-scopes", "groups")
        });
        restarted.await?;
        rig.hub_ready(replica).await?;
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "oidc"},
            "roleRef": {"kind": "ClusterRole", "name": "transship-viewer"},
            "subjects": [{"kind": "User", "name": issuer::USER}],
        });
        rig.fleet().hub().apply("default", &binding.to_string()).await?;

        browser.open(&format!("{}/console/callback?code=x&state=y", replica.url)).await?;
        browser.sees("[role=alert]", "did not begin that sign-in").await?;
        let link = format!("{}/#/fleet?q=onprem", replica.url);
        browser.open(&link).await?;
        browser.screenshot("sign-in-provider").await?;
        browser.push("Continue with").await?;

        browser.sees(".user", issuer::USER).await?;
        browser.sees("tbody tr", "onprem").await?;
        assert_eq!((browser.url().await?, issuer.renewals()), (link, 0));
        browser.lacks("button", "Join a cluster").await?;

        browser.forget_cookie(TOKEN_COOKIE).await?;
        eventually("a renewal", async || (issuer.renewals() > 0).then_some(()).context("there was none")).await?;
        browser.fill("[type=search]", "cloud-b").await?;
        browser.sees("tbody tr", "cloud-b").await?;

        browser.forget_cookie("__Host-transship-renewal-0").await?;
        browser.forget_cookie(TOKEN_COOKIE).await?;
        browser.sees("[role=alert]", "Your session has ended").await?;
        let api = rig.api().at(&replica.url);
        let spent = api.with_token(None).request(Method::GET, "/console/api/session").header("transship-console", "1");
        let session =
            Answer::of(spent.header(header::COOKIE, "__Host-transship-renewal-0=spent")).await?.with_status(200)?;
        assert!(session["user"].is_null() && session["provider"].is_string(), "{session}");

        let large = format!("{}{}", "# A comment.\n".repeat(8_000), include_str!("../../../examples/system.yaml"));
        Answer::of(api.request(Method::POST, "/systems/preview?namespace=default").body(large))
            .await?
            .with_status(200)?;
        assert!(!replica.process.log()?.contains(issuer::SECRET));
        rig.fleet().hub().kubectl(&["delete", "clusterrolebinding/oidc"]).await?;
        browser.is_quiet_but_for(&[401]).await
    })
}
