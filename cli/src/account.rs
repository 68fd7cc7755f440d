//! `rookery account`: people's accounts on an arbiter.

use std::path::PathBuf;

use rookery_arbiter::Role;
use rookery_proto::v1::{InviteRequest, Link};
use rookery_web::documents::List;
use serde_json::json;

use crate::connection::Connection;
use crate::output::table;
use crate::testing::place::page_at;
use crate::{Output, Result};

const MAX_LIST_BYTES: u64 = 1 << 20;

/// Invite people to an arbiter's dashboard, and reset their passwords
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery account invite --role admin ada@example.org")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: AccountCommand,
}

#[derive(clap::Subcommand)]
enum AccountCommand {
    /// Make accounts, and print for each a link that sets its password
    #[command(
        after_help = "Examples:\n  rookery account invite --role admin ada@example.org\n  rookery account invite --list class.csv --contest spring"
    )]
    Invite {
        /// A name, an e-mail address, or both, as in "Ada Lovelace <ada@example.org>"
        #[arg(value_name = "PERSON", required_unless_present = "list")]
        people: Vec<String>,
        /// A text or CSV file with one person on each line
        #[arg(long, value_name = "FILE", conflicts_with = "people")]
        list: Option<PathBuf>,
        /// admin, organiser, author or reader
        #[arg(long, default_value = "author")]
        role: Role,
        /// A contest that they may enter without its code
        #[arg(long, value_name = "ID")]
        contest: Option<String>,
    },
    /// Print a link that sets an account's password
    #[command(after_help = "Example:\n  rookery account reset ada@example.org")]
    Reset {
        /// The name that the person signs in with
        name: String,
    },
    /// List the accounts
    #[command(after_help = "Example:\n  rookery account list --json")]
    List,
    /// Join the contest that has this code, with your own token
    #[command(after_help = "Example:\n  rookery account join spring-2027 --token-file ada.token")]
    Join {
        /// The contest's `join_code`
        code: String,
    },
}

pub async fn run(Arguments { connection, action }: Arguments, out: Output) -> Result<()> {
    let client = connection.client(Role::Admin)?;
    match action {
        AccountCommand::Invite { people, list, role, mut contest } => {
            let read = |path: PathBuf| {
                rookery_text::read(&path, MAX_LIST_BYTES)
                    .map_err(|cause| bad_input!("{}: {cause}", path.display()))
            };
            let people = list.map_or(Ok(people.join("\n")), read)?;
            if let Some(typed) = &mut contest {
                *typed = client.find_tournament(typed).await?;
            }
            print_links(
                &client
                    .invite(InviteRequest { people, role: Some(role.to_string()), contest })
                    .await?,
                &connection,
                out,
            )
        }
        AccountCommand::Reset { name } => {
            print_links(&[client.create_link(&name, false).await?], &connection, out)
        }
        AccountCommand::List => {
            let (accounts, mut rows) = (
                client.accounts().await?,
                table(["Name", "Display name", "Role", "Team", "State"]),
            );
            for account in &accounts {
                let state = match (account.disabled, account.has_password) {
                    (true, _) => "disabled",
                    (_, true) => "has a password",
                    _ => "no password",
                };
                rows.add_row([
                    &account.name,
                    &account.display_name,
                    &account.role,
                    account.team(),
                    state,
                ]);
            }
            out.either(&List::whole(accounts), rows.trim_fmt())
        }
        AccountCommand::Join { code } => {
            if connection.given_token()?.is_none() {
                return Err(bad_input!(
                    "this needs your token: pass --token-file FILE, or set ROOKERY_TOKEN; with no account, join at {}",
                    page_at(&connection.arbiter, "/join")
                ));
            }
            let id = client.join(code).await?;
            out.either(
                &json!({"contest": id}),
                format!("You have joined. Enter a bot with `rookery engine submit --enter {id}`."),
            )
        }
    }
}

fn print_links(links: &[Link], connection: &Connection, out: Output) -> Result<()> {
    let (mut items, mut rows) = (Vec::new(), table(["Name", "Display name", "Link"]));
    for Link { name, display_name, path, expires } in links {
        let link = path.as_ref().map(|path| page_at(&connection.arbiter, path));
        rows.add_row([
            name,
            display_name,
            link.as_deref()
                .unwrap_or("none: the account is in use; `rookery account reset` makes one"),
        ]);
        items.push(
            json!({"name": name, "display_name": display_name, "link": link, "expires": expires}),
        );
    }
    out.either(&List::whole(items), rows.trim_fmt())
}
