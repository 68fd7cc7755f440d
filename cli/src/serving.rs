//! Listening for browsers and clients.

use std::net::SocketAddr;

use rookery_arbiter::Dashboard;
use rookery_engines::Bot;
use rookery_rules::Configuration;
use rookery_tournament::Tournament;
use tokio::net::{TcpListener, lookup_host};

use crate::{connection::DEFAULT_ADDRESS, failure::Failure};

pub const DASHBOARD: Dashboard = |services| {
    let mut bots = Bot::ALL.to_vec();
    bots.sort_by_key(|bot| !bot.searches());
    rookery_web::router(services, survey, bots.into_iter().map(Bot::name).collect())
};

fn survey(board: Configuration) -> Result<Tournament, String> {
    let name = format!("survey of {}", board.name());
    let survey = rookery_lab::survey(vec![(board, rookery_lab::SURVEY_GAMES)], 1)
        .map_err(|cause| cause.to_string())?;
    Ok(Tournament { name, ..survey })
}

/// An address that a flag gave.
pub struct Address {
    flag: &'static str,
    typed: String,
    resolved: Vec<SocketAddr>,
}

impl Address {
    /// Refuses one beyond this machine, with `hint`, unless there is none to give.
    pub async fn check(
        flag: &'static str,
        typed: String,
        hint: Option<&str>,
    ) -> Result<Self, Failure> {
        let bad =
            |cause| Failure::input(format_args!("{flag} {typed}: {cause}; write it as HOST:PORT"));
        let resolved: Vec<_> = lookup_host(&typed).await.map_err(bad)?.collect();
        if let Some(hint) =
            hint.filter(|_| resolved.iter().any(|address| !address.ip().is_loopback()))
        {
            return Err(Failure::input(format_args!(
                "{flag} {typed} reaches beyond this machine, and tokens would travel unencrypted; add {hint} if you trust the network"
            )));
        }
        Ok(Self { flag, typed, resolved })
    }

    pub async fn listen(&self) -> Result<(TcpListener, SocketAddr), Failure> {
        let Self { flag, typed, resolved } = self;
        let bound = TcpListener::bind(&resolved[..])
            .await
            .and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bound.map_err(|cause| {
            Failure::running(format_args!(
                "cannot listen on {typed}: {cause}; choose another address with {flag}"
            ))
        })?;
        Ok((listener, address))
    }
}

/// Listens for a lab's visitors, and tells where. With no address given, it takes the usual one,
/// or any port if that is in use.
pub async fn listen_locally(
    flag: &'static str,
    typed: Option<String>,
    insecure: bool,
) -> Result<(TcpListener, String), Failure> {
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
