//! Reading the list of arbiters' addresses.

use std::{path::Path, sync::Arc, time::Duration};

use tonic::transport::Endpoint;

use crate::{BadSetting, Connection, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Pings detect a connection that broke without being closed.
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
/// A client that has another arbiter to go to gives up sooner.
const PING_TIMEOUT_IN_A_LIST: Duration = Duration::from_secs(5);

/// Splits a list such as `a:7400, b:7400` into its entries. The list may end with a comma.
pub fn split_addresses(list: &str) -> impl Iterator<Item = &str> {
    let list = list.trim();
    list.strip_suffix(',').unwrap_or(list).split(',').map(str::trim)
}

/// One arbiter's URL, with the settings for connecting to it.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub url: Arc<str>,
    endpoint: Endpoint,
}

impl Address {
    /// Returns the one or more addresses in `list`.
    pub fn parse_list(list: &str, ca: Option<&Path>) -> Result<Vec<Self>, BadSetting> {
        let entries: Vec<_> = split_addresses(list).collect();
        let ping_timeout = if entries.len() > 1 { PING_TIMEOUT_IN_A_LIST } else { PING_TIMEOUT };
        let parse = |entry| match entry {
            "" => Err(BadSetting::Address(list.to_owned())),
            _ => Self::parse(entry, ca, ping_timeout),
        };
        entries.into_iter().map(parse).collect()
    }

    fn parse(entry: &str, ca: Option<&Path>, ping_timeout: Duration) -> Result<Self, BadSetting> {
        let scheme = if ca.is_some() { "https" } else { "http" };
        let url = if entry.contains("://") { entry.into() } else { format!("{scheme}://{entry}") };
        let endpoint = Endpoint::from_shared(url.clone())
            .ok()
            .filter(|endpoint| {
                matches!(endpoint.uri().scheme_str(), Some("http" | "https"))
                    && endpoint.uri().host().is_some_and(|host| !host.is_empty())
            })
            .ok_or_else(|| BadSetting::Address(url.clone()))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(ping_timeout);
        let endpoint = match (endpoint.uri().scheme_str(), ca) {
            (Some("https"), _) => tls::secure(endpoint, ca)?,
            (_, None) => endpoint,
            (_, Some(_)) => return Err(BadSetting::CaWithoutTls(url)),
        };
        Ok(Self { url: url.into(), endpoint })
    }

    /// Returns a new connection, which its first call opens.
    pub fn connect(&self) -> Connection {
        Connection::new(self.url.clone(), self.endpoint.connect_lazy())
    }
}
