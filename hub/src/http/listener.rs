//! Accepts connections and speaks HTTP/1.1 on them, with a bound on their number and on a peer that stalls.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderValue, header},
};
use futures::TryFutureExt;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
};
use tokio_util::sync::CancellationToken;
use transship_api::wire;

use super::{Tls, caller::Remote};

/// An agent keeps one connection for its poll, and another for a while after it has sent something.
const MOST_CONNECTIONS: u32 = 250_000;
/// After a restart, all agents come within two seconds.
const BACKLOG: u32 = 4_096;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// For a request's headers, and so also for an idle connection. Above a proxy's usual 60 s, so that the proxy closes.
const IDLE_DEADLINE: Duration = Duration::from_secs(75);
/// Accepting fails when file descriptors run out, and then fails at once again.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Takes all the file descriptors that the process may have, and leaves a tenth of them for its own calls.
fn most_connections() -> u32 {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let files = getrlimit(Resource::Nofile).current.and_then(|files| u32::try_from(files).ok()).unwrap_or(u32::MAX);
    MOST_CONNECTIONS.min(files - files / 10)
}

/// Serves until `stopping`, and then until the requests under way have ended.
pub async fn serve(listener: TcpListener, tls: Option<Tls>, routes: Router, stopping: CancellationToken) {
    let most = most_connections();
    let connections = Arc::new(Semaphore::new(most as usize));
    let accept = async {
        while let Ok(permit) = connections.clone().acquire_owned().await {
            let Ok((stream, remote)) = listener.accept().await else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let (tls, routes, stopping) = (tls.clone(), routes.clone(), stopping.clone());
            let free = connections.clone();
            let is_crowded = move || free.available_permits() < most as usize / 3;
            tokio::spawn(async move {
                match tls {
                    None => Box::pin(converse(stream, routes, Remote(remote), is_crowded, &stopping)).await,
                    Some(tls) => {
                        // Boxed, so that a connection holds the memory of one stage at a time.
                        let handshake =
                            Box::pin(tokio::time::timeout(HANDSHAKE_DEADLINE, tls.0.accept(stream).map_ok(Box::new)));
                        if let Ok(Ok(stream)) = handshake.await {
                            Box::pin(converse(stream, routes, Remote(remote), is_crowded, &stopping)).await;
                        }
                    }
                }
                drop(permit);
            });
        }
    };
    stopping.run_until_cancelled(accept).await;
    drop(listener);
    let _ = connections.acquire_many(most).await;
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: Router,
    remote: Remote,
    is_crowded: impl Fn() -> bool,
    stopping: &CancellationToken,
) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(remote);
        // Where connections are scarce they are kept for polls, so that no agent is taken for silent.
        let closes = is_crowded() && request.uri().path() != wire::ORDERS;
        routes.call(request).map_ok(move |mut response| {
            if closes {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            response
        })
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE_DEADLINE);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
