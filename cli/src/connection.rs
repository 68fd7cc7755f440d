//! The flags that locate an arbiter, and the choice of the token to send.

use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use rookery_arbiter::{Role, read_token};
use rookery_client::{Client, split_addresses};
use rookery_lab::Lab;

use crate::Result;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7400";
pub const DEFAULT_DATA: &str = "rookery-data";

#[derive(clap::Args)]
pub struct Connection {
    /// The arbiter's address, or those of several arbiters with commas between them
    #[arg(long, global = true, value_name = "URL", env = "ROOKERY_ARBITER", default_value = DEFAULT_ADDRESS)]
    pub arbiter: String,
    /// A file that holds the token [default: ROOKERY_TOKEN, or for an arbiter on this machine the one in ./rookery-data]
    #[arg(long, global = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Use TLS, and trust the certificates in this PEM file instead of the system's
    #[arg(long, global = true, value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
}

impl Connection {
    pub fn client(&self, role: Role) -> Result<Client> {
        let token = match self.given_token()? {
            // The local data folder's tokens must never be sent to another machine's arbiter.
            None if are_loopback(&self.arbiter) => {
                read_token(&role.token_file(Path::new(DEFAULT_DATA))).ok()
            }
            given => given,
        };
        self.client_with(token.as_deref())
    }

    /// Does `work` with the arbiter or, given a data folder, with that folder and no arbiter.
    pub async fn with_client<T>(
        &self,
        data: Option<&Path>,
        work: impl AsyncFnOnce(&Client) -> Result<T>,
    ) -> Result<T> {
        let Some(data) = data else { return work(&self.client(Role::Admin)?).await };
        let lab = open_stored(data).await?;
        let done = work(lab.client()).await;
        lab.close().await?;
        done
    }

    pub fn client_with(&self, token: Option<&str>) -> Result<Client> {
        Ok(Client::with_ca(&self.arbiter, token, self.tls_ca.as_deref())?)
    }

    pub fn given_token(&self) -> Result<Option<String>> {
        let Some(path) = &self.token_file else {
            return Ok(env::var("ROOKERY_TOKEN").ok().filter(|token| !token.trim().is_empty()));
        };
        match read_token(path) {
            Ok(token) => Ok(Some(token)),
            Err(cause) => Err(bad_input!(
                "--token-file {}: {cause}; the arbiter writes its tokens to DATA/tokens",
                path.display()
            )),
        }
    }
}

/// Opens a data folder that has games, to read it with no arbiter.
pub async fn open_stored(data: &Path) -> Result<Lab> {
    if !rookery_arbiter::has_store(data) {
        return Err(bad_input!("{} holds no games; name the --data of a run", data.display()));
    }
    Ok(Lab::open(data, Default::default()).await?)
}

fn are_loopback(list: &str) -> bool {
    split_addresses(list).all(is_loopback)
}

fn is_loopback(address: &str) -> bool {
    let rest = address.strip_prefix("http://").or(address.strip_prefix("https://"));
    let authority = rest.unwrap_or(address).trim_end_matches('/');
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(authority, |(host, _)| host);
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_counts_as_loopback() {
        for address in ["127.0.0.1:7400", "http://localhost:1/", "https://[::1]:7400", "localhost"]
        {
            assert!(is_loopback(address), "{address}");
        }
        for address in
            ["arena.example:7400", "http://localhost.example", "http://localhost:1@arena.example"]
        {
            assert!(!is_loopback(address), "{address}");
        }
    }

    #[test]
    fn a_list_is_loopback_only_if_all_of_its_addresses_are() {
        assert!(are_loopback("127.0.0.1:7400, http://localhost:7401,"));
        assert!(!are_loopback("127.0.0.1:7400,arena.example:7400"));
        assert!(!are_loopback("arena.example:7400,127.0.0.1:7400"));
    }
}
