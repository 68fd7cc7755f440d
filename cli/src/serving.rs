//! Listening for browsers and clients.

use std::net::SocketAddr;

use rookery_arbiter::Dashboard;
use rookery_client::Client;
use rookery_engines::Bot;
use rookery_rules::Configuration;
use rookery_tournament::Tournament;
use tokio::net::{TcpListener, lookup_host};

use crate::Result;
use crate::connection::DEFAULT_ADDRESS;

pub const DASHBOARD: Dashboard = |services| {
    let mut bots = Bot::ALL.to_vec();
    bots.sort_by_key(|bot| !bot.searches());
    let (bots, starters) =
        (bots.into_iter().map(Bot::name).collect(), crate::init::starters::for_download());
    rookery_web::router(services, rookery_web::Offers { survey, bots, starters })
};

fn survey(board: Configuration) -> Result<Tournament, Box<dyn std::error::Error>> {
    let name = format!("survey of {}", board.name());
    let survey = rookery_lab::survey(vec![(board, rookery_lab::SURVEY_GAMES)], 1)?;
    Ok(Tournament { name, ..survey })
}

/// An address to listen on, with the flag that named it.
pub struct Address {
    flag: &'static str,
    typed: String,
    resolved: Vec<SocketAddr>,
}

impl Address {
    /// Resolves an address. If `hint` is given, refuses any but a loopback address, and suggests `hint`.
    pub async fn check(flag: &'static str, typed: String, hint: Option<&str>) -> Result<Self> {
        let bad = |cause| bad_input!("{flag} {typed}: {cause}; write it as HOST:PORT");
        let resolved: Vec<_> = lookup_host(&typed).await.map_err(bad)?.collect();
        let is_remote = resolved.iter().any(|address| !address.ip().is_loopback());
        if let Some(hint) = hint.filter(|_| is_remote) {
            return Err(bad_input!(
                "{flag} {typed} reaches beyond this machine, and tokens would travel unencrypted; add {hint} if you trust the network"
            ));
        }
        Ok(Self { flag, typed, resolved })
    }

    pub async fn listen(&self) -> Result<(TcpListener, SocketAddr)> {
        let Self { flag, typed, resolved } = self;
        let bound = TcpListener::bind(&resolved[..]).await;
        let bound = bound.and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bound.map_err(|cause| {
            failed!("cannot listen on {typed}: {cause}; choose another address with {flag}")
        })?;
        Ok((listener, address))
    }
}

/// Listens for the dashboard of a local run, and returns the listener and its URL. With no address,
/// uses the default one, or any free port if the default is in use.
pub async fn listen_for_browsers(
    flag: &'static str,
    typed: Option<String>,
    insecure: bool,
) -> Result<(TcpListener, String)> {
    let listen = async |typed| {
        Address::check(flag, typed, (!insecure).then_some("--insecure")).await?.listen().await
    };
    let (listener, address) = match typed {
        Some(typed) => listen(typed).await?,
        None => match listen(DEFAULT_ADDRESS.to_owned()).await {
            Err(_) => listen("127.0.0.1:0".to_owned()).await?,
            Ok(usual) => usual,
        },
    };
    Ok((listener, format!("http://{address}")))
}

/// Prints a link that signs this command's user in as the admin, and then opens `path`.
pub async fn offer_sign_in(client: &Client, site: &str, path: &str) -> Result<()> {
    let link = client.create_link("admin", true).await?;
    note!("This link signs you in there, once: {site}{}?next={path}", link.path());
    Ok(())
}
