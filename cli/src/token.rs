//! `rookery token`: making, listing and revoking an arbiter's tokens.

use rookery_arbiter::Role;
use rookery_web::documents;
use serde_json::json;

use crate::connection::Connection;
use crate::output::table;
use crate::{Output, Result};

/// Make, list and revoke the tokens of an arbiter
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery token create --role author --name ada > ada.token")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: TokenCommand,
}

#[derive(clap::Subcommand)]
enum TokenCommand {
    /// Print a new token; the arbiter keeps only its hash
    #[command(after_help = "Example:\n  rookery token create --role author --name ada > ada.token")]
    Create {
        /// admin, organiser, author, worker or reader
        #[arg(long)]
        role: Role,
        /// The token's account, which owns engines, files and tournaments
        #[arg(long)]
        name: String,
        /// Hand what the account already owns to this token's holder
        #[arg(long)]
        existing_account: bool,
    },
    /// List the names and roles of the tokens that work
    #[command(after_help = "Example:\n  rookery token list --json")]
    List,
    /// Refuse an account's tokens and sessions from now on, and end their open streams
    #[command(after_help = "Example:\n  rookery token revoke ada")]
    Revoke {
        /// The token's name
        name: String,
    },
    /// Replace the lost token of the account `admin`, by writing to PostgreSQL itself
    #[command(
        after_help = "Example:\n  rookery token recover --database postgres://rookery@db/arena > admin.token"
    )]
    Recover {
        /// The arena's database. With SQLite, delete DATA/tokens/admin and restart the arbiter instead
        #[arg(long, value_name = "URL", env = "ROOKERY_DATABASE", hide_env_values = true)]
        database: String,
    },
}

pub async fn run(Arguments { connection, action }: Arguments, out: Output) -> Result<()> {
    let client = || connection.client(Role::Admin);
    let (document, words) = match action {
        TokenCommand::Create { role, name, existing_account } => {
            let token =
                client()?.create_token_for(&name, &role.to_string(), existing_account).await?;
            (json!({"name": name, "role": role.to_string(), "token": token}), token)
        }
        TokenCommand::Recover { database } => {
            let token = rookery_arbiter::recover_admin_token(&database).await?;
            (json!({"name": "admin", "role": "admin", "token": token}), token)
        }
        TokenCommand::List => {
            let (mut items, mut rows) = (Vec::new(), table(["Name", "Role", "Created", "Label"]));
            for token in client()?.tokens().await? {
                let created = documents::time(token.created_at_ms);
                items.push(json!({"name": token.name, "role": token.role, "created": created, "label": token.label}));
                rows.add_row([token.name, token.role, created, token.label]);
            }
            (json!(documents::List::whole(items)), rows.trim_fmt())
        }
        TokenCommand::Revoke { name } => {
            client()?.revoke_token(&name).await?;
            (json!({"name": name, "revoked": true}), format!("The token of {name} is revoked."))
        }
    };
    out.either(&document, words)
}
