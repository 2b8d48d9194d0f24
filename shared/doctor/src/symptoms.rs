//! From what a call to the hub showed, to its likely cause.

use transship_api::Span;

use crate::{Check, Finding, Settings};

/// Well above rounding and the deadline of a call.
const TOLERATED_SECONDS: u64 = 30;

pub struct Way {
    pub hub: String,
    pub proxy: Option<String>,
    pub has_tls: bool,
    pub settings: Settings,
}

/// The libraries keep the types of these errors private, so their text has to do. The tests provoke each.
pub fn failed_call(way: &Way, error: &str) -> Finding {
    let (hub, Settings { address, ca, proxy }) = (&way.hub, way.settings);
    let says = |signs: &[&str]| signs.iter().any(|sign| error.contains(sign));
    let detail = error.rsplit_once("invalid peer certificate: ").map(|(_, detail)| detail);
    match detail {
        Some(detail) if says(&["not valid for name", "NotValidForName"]) => Check::Certificate.fault(
            format!("that of {hub} is for another name: {detail}"),
            format!("put one of its names in {address}, or issue the hub's certificate for this one too"),
        ),
        Some(_) if says(&["not valid yet", "NotValidYet"]) => Check::Clock.fault(
            format!("by the clock here, the certificate of {hub} is not valid yet"),
            "this machine's clock is behind, or the issuer's ahead; check their time service",
        ),
        Some(_) if says(&["expired", "Expired"]) => Check::Certificate.fault(
            format!("by the clock here, that of {hub} has expired"),
            "renew it, unless this machine's clock is ahead",
        ),
        Some(_) if says(&["CaUsedAsEndEntity"]) => Check::Certificate.fault(
            format!("that of {hub} is marked as a CA's, which `openssl req -x509` does unless told otherwise"),
            format!("issue the hub a certificate with CA:FALSE, and give its issuer as {ca}"),
        ),
        Some(detail) => {
            let inspects = if way.proxy.is_some() { ", or the proxy's if that inspects TLS" } else { "" };
            Check::Certificate.fault(
                format!("that of {hub} is not from a CA that is trusted here ({detail})"),
                format!("give the hub's CA as {ca}{inspects}"),
            )
        }
        None if says(&["proxy authorization required"]) => proxy_wants_credentials(proxy),
        None if says(&["tunnel error"]) => Check::Proxy.fault(
            format!("it opens no tunnel to {hub}"),
            format!("have it allow that host and port and check {address}, or add the host to NO_PROXY"),
        ),
        None if way.has_tls && says(&["corrupt message"]) => Check::Address
            .fault(format!("{hub} does not speak TLS"), format!("check the scheme and the port in {address}")),
        None if !way.has_tls && !says(&["timed out"]) => Check::Address
            .fault(format!("{hub} does not speak plain HTTP: {error}"), format!("begin {address} with https://")),
        None => Check::Address.fault(
            format!("{hub} takes the connection and gives no answer: {error}"),
            format!("check {address}, and that the load balancer or proxy before the hub has a ready hub behind it"),
        ),
    }
}

fn proxy_wants_credentials(setting: &str) -> Finding {
    Check::Proxy.fault("it asks for other credentials", format!("write {setting} like http://USER:PASSWORD@HOST:PORT"))
}

/// An answer that lacks the header which the hub puts on all of its own.
pub fn stranger(way: &Way, status: u16) -> Finding {
    let message = format!("something other than the hub answers {status} at {}", way.hub);
    let address = way.settings.address;
    match status {
        407 => proxy_wants_credentials(way.settings.proxy),
        502..=504 => Check::Hub.fault(message, "a gateway has no hub behind it; check the hub's pods and Service"),
        300..=399 | 401 | 403 => Check::Address.fault(
            message,
            format!("agents follow no redirect and pass no login page; let them through, or correct {address}"),
        ),
        _ => Check::Address.fault(message, format!("check {address}, and the host rule of the hub's Ingress or route")),
    }
}

pub fn clock(seconds_ahead: i64) -> Finding {
    if seconds_ahead.unsigned_abs() <= TOLERATED_SECONDS {
        return Check::Clock.ok(format!("it is within {TOLERATED_SECONDS} s of the hub's"));
    }
    let apart = Span::from_millis(seconds_ahead.unsigned_abs().saturating_mul(1_000));
    Check::Clock.warning(
        format!("it is {apart} {} the hub's", if seconds_ahead > 0 { "ahead of" } else { "behind" }),
        "check the time service on both sides; moves and deadlines allow for this, certificates and logs do not",
    )
}
