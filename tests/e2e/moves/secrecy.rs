//! A Secret's value reaches the destination, and nothing of the hub ever holds it.

use std::io::Read;

use anyhow::Result;
use base64::{
    Engine,
    prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use transship_api::{identity::sha256_hex, wire};
use transship_tests::{
    rig::{self, Rig},
    web,
};

use crate::subject::Subject;

pub const VALUE: &str = "kestrel-7f3a9c1e-marmalade-52d8";

/// Whether the bytes hold the value under up to `depth` layers of base64, hex or compression.
pub fn holds(bytes: &[u8], depth: u32) -> bool {
    let contains = |needle: &str| bytes.windows(needle.len()).any(|window| window == needle.as_bytes());
    contains(VALUE)
        || contains(&sha256_hex(VALUE.as_bytes()))
        || (depth > 0 && layers(bytes).any(|it| holds(&it, depth - 1)))
}

fn layers(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let runs = bytes
        .split(|byte| !byte.is_ascii_alphanumeric() && !b"+/-_".contains(byte))
        .filter(|run| run.len() >= VALUE.len());
    let decoded = runs.flat_map(|run| (0..4).map(move |shift| &run[shift..])).flat_map(|run| {
        let whole = &run[..run.len() / 4 * 4];
        let base64 = [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD]
            .map(|it| it.decode(run).or_else(|_| it.decode(whole)).ok());
        base64.into_iter().chain([hex::decode(&run[..run.len() / 2 * 2]).ok()]).flatten()
    });
    let inflate = |mut reader: Box<dyn Read + '_>| {
        let mut inflated = Vec::new();
        // What was read before an error counts too.
        let _ = reader.read_to_end(&mut inflated);
        inflated
    };
    let compressed = bytes.windows(2).enumerate().filter_map(move |(at, magic)| match magic {
        [0x1f, 0x8b] => Some(inflate(Box::new(GzDecoder::new(&bytes[at..])))),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda] => Some(inflate(Box::new(ZlibDecoder::new(&bytes[at..])))),
        _ => (at == 0).then(|| inflate(Box::new(DeflateDecoder::new(bytes)))),
    });
    decoded.chain(compressed)
}

#[test]
fn the_search_finds_the_value_under_layers_of_encoding() -> Result<()> {
    let secret = format!(r#"{{"data": {{"password": "{}"}}}}"#, BASE64_STANDARD_NO_PAD.encode(VALUE));
    let mut framed = b"\0\0\0\x02{}".to_vec();
    flate2::read::GzEncoder::new(secret.as_bytes(), flate2::Compression::default()).read_to_end(&mut framed)?;
    assert!(holds(format!("binaryData: x{}", BASE64_URL_SAFE_NO_PAD.encode(&framed)).as_bytes(), 3));
    assert!(holds(hex::encode(VALUE).as_bytes(), 3));
    assert!(!holds(b"nothing of the kind, although it is long enough", 3));
    Ok(())
}

#[test]
fn a_secret_is_in_nothing_that_the_hub_receives_stores_or_logs() -> Result<()> {
    rig::exclusive(async |rig| {
        rig.hub().process.restart_with(|launch| launch.set("--log-level", "trace")).await?;
        rig.hub_ready(rig.hub()).await?;
        let manifests = web::MANIFESTS.replace(web::PASSWORD, VALUE);
        let app = Subject::deploy_as(rig, "secrecy", &["cloud-a", "cloud-b"], &manifests).await?;

        app.classify("C").await?;

        let arrived =
            rig.cluster("onprem")?.kubectl(&["get", "secret", web::NAME, "-n", &app.namespace, "-o", "json"]).await?;
        assert!(holds(arrived.as_bytes(), 3));
        let hub = rig.fleet().hub();
        let stored = hub.kubectl(&["get", "configmaps", "-A", "-l", "transship.dev/snapshot", "-o", "name"]).await?;
        assert!(!stored.is_empty(), "the snapshot is still there to be searched");
        is_kept_from_the_hub(rig).await
    })
}

/// Searches what the hub stores, logs and answers, and all that passed between it and the agents.
pub async fn is_kept_from_the_hub(rig: &Rig) -> Result<()> {
    let hub = rig.fleet().hub();
    // kubectl's usual cache may be older than the CRDs, and it does not look again for a category that it lacks.
    let cache = tempfile::tempdir_in(rig.folder())?;
    let anew = format!("--cache-dir={}", cache.path().display());
    let mut places = vec![
        (
            "the hub's cluster".to_owned(),
            hub.kubectl(&["get", "transship,configmaps,secrets,events,leases", "-A", "-o", "json", &anew])
                .await?
                .into_bytes(),
        ),
        ("the hub's log".to_owned(), rig.hub().process.log()?.into_bytes()),
        ("GET /clusters".to_owned(), rig.api().get("/clusters").await?.with_status(200)?.to_string().into_bytes()),
    ];
    for agent in rig.agents() {
        places.push((format!("the log of {}", agent.cluster.name()), agent.process.log()?.into_bytes()));
        for exchange in agent.tap.exchanges() {
            let head = format!("{} {:?}", exchange.path, exchange.headers).into_bytes();
            let response = exchange.response().map(|(_, body)| body.to_vec()).unwrap_or_default();
            places.extend([head, exchange.body.to_vec(), response].map(|bytes| (exchange.path.clone(), bytes)));
        }
    }
    assert!(places.iter().any(|(place, bytes)| place.starts_with(wire::SNAPSHOTS) && bytes.len() > 1_000));
    for (place, bytes) in places {
        assert!(!holds(&bytes, 3), "the value is in {place}");
    }
    Ok(())
}
