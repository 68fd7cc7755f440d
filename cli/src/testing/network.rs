//! `rookery network`: neural networks that are uploaded once, and then used by name.

use std::path::{Path, PathBuf};

use rookery_client::Client;
use rookery_files::NetworkFile;
use rookery_proto::v1::Network;
use serde_json::json;

use super::place::PlaceArguments;
use crate::output::{align_right, table};
use crate::{Output, Result, bad_input, failed};

/// Keep neural networks by name, for `rookery test --network`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery network add nets/epoch-40.nnue --name big")]
pub struct Arguments {
    #[command(flatten)]
    place: PlaceArguments,
    #[command(subcommand)]
    action: NetworkCommand,
}

#[derive(clap::Subcommand)]
enum NetworkCommand {
    /// Upload a network, and name it
    #[command(after_help = "Example:\n  rookery network add nets/epoch-40.nnue --name big")]
    Add {
        /// The network's file
        file: PathBuf,
        /// Its name, which any other network loses [default: the file's]
        #[arg(long)]
        name: Option<String>,
    },
    /// List your networks
    #[command(after_help = "Example:\n  rookery network list")]
    List,
    /// Forget a name; tests that use the network keep it
    #[command(after_help = "Example:\n  rookery network remove big")]
    Remove {
        /// The network's name
        name: String,
    },
}

pub async fn run(Arguments { place, action }: Arguments, out: Output) -> Result<()> {
    let place = place.open(Default::default()).await?;
    let client = place.client();
    let networks = match action {
        NetworkCommand::Add { file, name } => {
            let network = NetworkFile::read(&file).map_err(bad_input)?;
            client.upload_one(network.hash, &file).await?;
            vec![client.name_network(&name.unwrap_or(network.name), network.hash).await?]
        }
        NetworkCommand::List => client.networks().await?,
        NetworkCommand::Remove { name } => {
            client.remove_network(&name).await?;
            client.networks().await?
        }
    };
    place.close().await?;
    let mut table = table(["Name", "Hash", "Bytes"]);
    for Network { name, hash, bytes } in &networks {
        table.add_row([name, &format!("{hash:.12}"), &bytes.to_string()]);
    }
    let items = Vec::from_iter(
        networks.iter().map(|it| json!({"name": it.name, "hash": it.hash, "bytes": it.bytes})),
    );
    out.either(&json!({"items": items, "next": null}), align_right(table, &[2]).trim_fmt())
}

/// Returns the network in the file at `typed`, or else the one of that name.
pub(super) async fn find(client: &Client, typed: &str) -> Result<NetworkFile> {
    if Path::new(typed).exists() {
        return NetworkFile::read(Path::new(typed)).map_err(bad_input);
    }
    let named = client.networks().await?.into_iter().find(|network| network.name == typed);
    let Network { name, hash, .. } = named.ok_or_else(|| {
        bad_input!("there is no file or network {typed:?}; `rookery network list` shows the names")
    })?;
    Ok(NetworkFile { name, hash: hash.parse().map_err(failed)?, path: None })
}
