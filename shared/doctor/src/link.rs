//! Follows the way to the hub step by step, and stops at the first that fails. It sends no token.

use std::time::Duration;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Certificate, Client, redirect::Policy};
use tokio::{
    net::{TcpStream, lookup_host},
    time::timeout,
};
use transship_api::wire::TIME_HEADER;
use transship_runtime::now;

use crate::{
    Check, Finding,
    symptoms::{Way, clock, failed_call, stranger},
};

const DEADLINE: Duration = Duration::from_secs(5);

/// What the reader of a finding has to change, in the words of the program that was run.
#[derive(Clone, Copy)]
pub struct Settings {
    pub address: &'static str,
    pub ca: &'static str,
    pub proxy: &'static str,
}

pub struct Link<'a> {
    pub url: &'a str,
    /// Without one, the system's roots are trusted.
    pub ca: Option<&'a [u8]>,
    pub settings: Settings,
}

/// A host and a port. It leaves out the credentials that a URL may hold.
fn endpoint(uri: &Uri) -> Option<String> {
    let usual = match uri.scheme_str()? {
        "https" => 443,
        "http" => 80,
        _ => return None,
    };
    Some(format!("{}:{}", uri.host()?, uri.port_u16().unwrap_or(usual)))
}

impl Link<'_> {
    pub async fn examine(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let fault = self.follow(&mut findings).await.err();
        findings.extend(fault);
        findings
    }

    async fn follow(&self, passed: &mut Vec<Finding>) -> Result<(), Finding> {
        let settings = self.settings;
        let malformed = || {
            let advice = format!("write {} like https://hub.example.com", settings.address);
            Check::Address.fault("the hub's address is no URL with https:// or http://", advice)
        };
        let uri: Uri = self.url.parse().map_err(|_| malformed())?;
        let hub = endpoint(&uri).ok_or_else(malformed)?;
        let unusable = || Check::Proxy.fault("the proxy is no HTTP proxy", format!("correct {}", settings.proxy));
        let proxy = Matcher::from_env().intercept(&uri).map(|proxy| endpoint(proxy.uri()).ok_or_else(unusable));
        let way = Way { hub, proxy: proxy.transpose()?, has_tls: uri.scheme_str() == Some("https"), settings };
        passed.push(match &way.proxy {
            Some(proxy) => dial(Check::Proxy, proxy, settings.proxy).await?,
            None => dial(Check::Address, &way.hub, settings.address).await?,
        });

        let asked = self.client(way.has_tls)?.get(format!("{}/readyz", self.url.trim_end_matches('/'))).send().await;
        let answer =
            asked.map_err(|error| failed_call(&way, &format!("{:#}", anyhow::Error::from(error.without_url()))))?;
        passed.push(match way.has_tls {
            true => Check::Certificate.ok(format!("that of {} is trusted", way.hub)),
            false => Check::Certificate.warning("there is no TLS", "use plain HTTP only inside a trusted network"),
        });
        let stamp = answer.headers().get(TIME_HEADER).and_then(|time| time.to_str().ok()?.parse::<i64>().ok());
        let theirs = stamp.ok_or_else(|| stranger(&way, answer.status().as_u16()))?;
        passed.push(clock((now().millis() / 1_000).saturating_sub(theirs)));
        passed.push(match answer.status().as_u16() {
            200 => Check::Hub.ok(format!("it is ready at {}", way.hub)),
            404 => {
                Check::Address.fault("the hub has no such path", format!("remove the path from {}", settings.address))
            }
            status => Check::Hub.fault(
                format!("it is not ready, and answers {status}"),
                "its log says why; it may be starting, or lack its CRDs or its rights",
            ),
        });
        Ok(())
    }

    fn client(&self, has_tls: bool) -> Result<Client, Finding> {
        let advice = format!("give the hub's CA as {}, in PEM: not DER, and no byte-order mark", self.settings.ca);
        let fault = |message: &str| Check::Certificate.fault(message, &advice);
        let builder = Client::builder().http1_only().redirect(Policy::none()).timeout(DEADLINE * 2);
        let builder = match self.ca.map(|ca| Certificate::from_pem_bundle(ca).unwrap_or_default()) {
            _ if !has_tls => builder.tls_certs_only([]),
            Some(trusted) if trusted.is_empty() => return Err(fault("the CA holds no PEM certificate")),
            Some(trusted) => builder.tls_certs_only(trusted),
            None => builder,
        };
        builder.build().map_err(|_| fault("there is no usable CA to trust"))
    }
}

async fn dial(check: Check, endpoint: &str, setting: &str) -> Result<Finding, Finding> {
    let Ok(Ok(found)) = timeout(DEADLINE, lookup_host(endpoint)).await else {
        let advice = format!("correct {setting}, or add the name to the DNS that is used here");
        return Err(check.fault(format!("the name in {endpoint} does not resolve"), advice));
    };
    let addresses: Vec<_> = found.collect();
    // All at once, so that a dead address of one family does not hide a live one of the other.
    let attempts = addresses.iter().map(|address| Box::pin(TcpStream::connect(*address))).collect::<Vec<_>>();
    if attempts.is_empty() {
        return Err(check.fault(format!("the name in {endpoint} has no address"), format!("correct {setting}")));
    }
    match timeout(DEADLINE, futures::future::select_ok(attempts)).await {
        Ok(Ok(_)) => Ok(check.ok(format!("{endpoint} accepts connections"))),
        Ok(Err(error)) => Err(check.fault(
            format!("{endpoint} accepts no connection: {error}"),
            format!("check the host and the port in {setting}, and that it runs and is exposed there"),
        )),
        Err(_) => Err(check.fault(
            format!("{endpoint} does not answer within {} s", DEADLINE.as_secs()),
            format!("a firewall or a NetworkPolicy may drop the packets, or a proxy be needed; else check {setting}"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_has_its_port_and_no_password() {
        for (url, expected) in [
            ("https://user:secret@hub.example/path", Some("hub.example:443")),
            ("http://[::1]:8080", Some("[::1]:8080")),
            ("socks5://proxy.example:1080", None),
            ("hub.example:443", None),
        ] {
            assert_eq!(endpoint(&url.parse().unwrap()).as_deref(), expected, "{url}");
        }
    }
}
