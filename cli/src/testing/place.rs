//! Where tests are stored and played: on a cluster, or on this machine with a store in the repository's `.git`.

use std::path::{Path, PathBuf};

use rookery_arbiter::Role;
use rookery_client::Client;
use rookery_files::{BookLibrary, Repository};
use rookery_lab::Lab;
use tracing::Level;

use crate::connection::Connection;
use crate::{Result, bad_input};

#[derive(clap::Args)]
pub struct PlaceArguments {
    /// Use a cluster: its arbiter's address, or those of several with commas between them
    #[arg(long, global = true, value_name = "URL", env = "ROOKERY_ARBITER")]
    arbiter: Option<String>,
    /// A file that holds the token [default: ROOKERY_TOKEN, or for an arbiter on this machine the one in ./rookery-data]
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust the certificates in this PEM file instead of the system's
    #[arg(long, global = true, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Use no cluster, and keep the games in this folder [default: .git/rookery]
    #[arg(long, global = true, value_name = "DIR")]
    pub data: Option<PathBuf>,
}

pub enum Place {
    Here(Lab),
    Cluster(Client),
}

impl PlaceArguments {
    /// The cluster's address, unless this machine is meant.
    pub fn cluster(&self) -> Option<&str> {
        self.arbiter.as_deref().filter(|address| self.data.is_none() && !address.is_empty())
    }

    /// Hides warnings on this machine. The arbiter and the worker both warn of every failed try, and the command reports the failure itself.
    pub fn log_level(&self) -> Level {
        if self.cluster().is_some() { Level::WARN } else { Level::ERROR }
    }

    pub async fn open(&self, books: BookLibrary) -> Result<Place> {
        match self.cluster() {
            Some(arbiter) => self.connect(arbiter),
            None => {
                let data = self.data.clone().map_or_else(repository_data_folder, Ok)?;
                Ok(Place::Here(Lab::open(&data, books).await?))
            }
        }
    }

    pub fn connect(&self, arbiter: &str) -> Result<Place> {
        let (token_file, tls_ca) = (self.token_file.clone(), self.tls_ca.clone());
        Ok(Place::Cluster(
            Connection { arbiter: arbiter.to_owned(), token_file, tls_ca }.client(Role::Admin)?,
        ))
    }
}

impl Place {
    pub fn client(&self) -> &Client {
        match self {
            Self::Here(lab) => lab.client(),
            Self::Cluster(client) => client,
        }
    }

    pub async fn close(self) -> Result<()> {
        match self {
            Self::Here(lab) => Ok(lab.close().await?),
            Self::Cluster(_) => Ok(()),
        }
    }
}

/// Returns the data folder of the repository that the current folder is in.
pub fn repository_data_folder() -> Result<PathBuf> {
    let repository = Repository::open(Path::new(".")).map_err(bad_input)?;
    Ok(repository.git_folder().map_err(bad_input)?.join("rookery"))
}

/// Returns the address of a page of the first of these arbiters.
pub fn page_at(arbiters: &str, path: &str) -> String {
    let site =
        rookery_client::split_addresses(arbiters).next().unwrap_or(arbiters).trim_end_matches('/');
    format!("{}{site}{path}", if site.contains("://") { "" } else { "http://" })
}
