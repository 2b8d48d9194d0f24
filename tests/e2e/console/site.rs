//! A web site that is not the hub, inside the fleet's private network.

use std::{convert::Infallible, net::IpAddr, sync::Arc};

use anyhow::Result;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};
use transship_tests::pki::ServerIdentity;

/// Is given the site's own address. An error becomes a 400.
type Handler = Arc<dyn Fn(&str, Request<String>) -> Result<Response<String>> + Send + Sync>;

pub struct Site {
    pub url: String,
    pub ca: String,
    _serving: DropGuard,
}

impl Site {
    pub async fn start(address: IpAddr, handler: Handler) -> Result<Self> {
        let (identity, listener) =
            (ServerIdentity::generate(&[address.to_string()])?, TcpListener::bind((address, 0)).await?);
        let (url, stop) = (format!("https://{}", listener.local_addr()?), CancellationToken::new());
        let (tls, own, stopped) = (TlsAcceptor::from(Arc::new(identity.server_config()?)), url.clone(), stop.clone());
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let served = serve(stream, tls.clone(), own.clone(), handler.clone());
                tokio::spawn(stopped.clone().run_until_cancelled_owned(served));
            }
        }));
        Ok(Self { url, ca: identity.ca, _serving: stop.drop_guard() })
    }
}

async fn serve(stream: TcpStream, tls: TlsAcceptor, own: String, handler: Handler) -> Result<()> {
    let service = service_fn(|request: Request<Incoming>| async {
        let (parts, body) = request.into_parts();
        let body = Limited::new(body, 64 << 10).collect().await.map(|body| body.to_bytes()).unwrap_or_default();
        let answer = handler(&own, Request::from_parts(parts, String::from_utf8_lossy(&body).into_owned()));
        Ok::<_, Infallible>(answer.unwrap_or_else(|error| {
            let mut refusal = Response::new(serde_json::json!({"error": error.to_string()}).to_string());
            *refusal.status_mut() = StatusCode::BAD_REQUEST;
            refusal
        }))
    });
    Ok(http1::Builder::new().serve_connection(TokioIo::new(tls.accept(stream).await?), service).await?)
}
