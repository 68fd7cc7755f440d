//! `rookery board play`.

use std::{env, path::PathBuf};

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use rookery_engines::Bot;
use rookery_lab::Lab;
use rookery_proto::v1::{self, side::Player};
use rookery_worker::{BundlePolicy, WorkerSettings};
use serde_json::{Value, json};

use super::Named;
use crate::{
    connection::DEFAULT_DATA,
    failure::Failure,
    machine::programs,
    output::{Output, note},
    runtime::{StopSignals, cores},
    serving::{DASHBOARD, listen_locally},
};

/// People think for long, and each of their games holds a slot meanwhile.
const MIN_SLOTS: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in name, or the path of a board file
    #[arg(required_unless_present = "resume")]
    board: Option<String>,
    /// Start no game, and serve those that are kept, so that their links work again
    #[arg(long, conflicts_with = "board")]
    resume: bool,
    /// Your seat
    #[arg(long, value_name = "N", default_value = "1")]
    seat: usize,
    /// The name that you are rated under [default: your login]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Another person, who gets the next free team and a link; may be repeated
    #[arg(long = "with", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    others: Vec<String>,
    /// The built-in bot for the remaining teams
    #[arg(long, value_name = "BOT", default_value = "alphabeta", value_parser = PossibleValuesParser::new(Bot::ALL.iter().map(|bot| bot.name())))]
    against: String,
    /// The bots' time
    #[arg(long, value_name = "TIME", default_value = "movetime=0.5")]
    time_control: String,
    /// Where to serve the game [default: 127.0.0.1:7400]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Listen beyond this machine, without TLS
    #[arg(long)]
    insecure: bool,
    /// The folder that keeps the games
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<(), Failure> {
    let request =
        arguments.board.clone().map(|board| arguments.request(&Named { board })).transpose()?;
    let (listener, site) = listen_locally("--listen", arguments.listen, arguments.insecure).await?;
    let mut signals = StopSignals::listen()?;
    let mut lab =
        Lab::open_to(&arguments.data, Default::default(), Some((listener, DASHBOARD))).await?;
    match request {
        Some(request) => {
            invite(lab.client().start_play(request).await?, arguments.seat, &site, out)?
        }
        None => note(format_args!("Serving {site}, where the links of kept games work again.")),
    }
    note(
        "Ctrl-C stops serving. Games are kept, and `rookery board play --resume` serves them again.",
    );
    let settings = WorkerSettings::new(
        "local".to_owned(),
        cores().max(MIN_SLOTS),
        programs(BundlePolicy::Refuse)?,
    );
    lab.work_until(settings, signals.next()).await?;
    Ok(lab.close().await?)
}

/// Prints each person's link, and first that of whoever has `seat`.
fn invite(
    started: v1::StartPlayResponse,
    seat: usize,
    site: &str,
    out: Output,
) -> Result<(), Failure> {
    let v1::StartPlayResponse { id, mut invitations } = started;
    invitations.sort_by_key(|invitation| !invitation.seats.contains(&(seat as u32)));
    let link =
        |invitation: &v1::Invitation| format!("{site}/play/{id}?secret={}", invitation.secret);
    if out.json {
        let item = |own: &v1::Invitation| json!({"person": own.person, "seats": own.seats, "link": link(own)});
        out.json(
            &json!({"id": id, "invitations": Value::from_iter(invitations.iter().map(item))}),
        )?;
    } else {
        for invitation in &invitations {
            note(format_args!("For {}, to open in a browser:", invitation.person));
            out.text(link(invitation))?;
        }
    }
    Ok(())
}

impl Arguments {
    fn request(&self, named: &Named) -> Result<v1::StartPlayRequest, Failure> {
        let board = named.configuration()?;
        let (teams, seats) = (board.teams(), board.seats());
        let own = teams.iter().position(|team| team.iter().any(|seat| seat.number() == self.seat));
        let own = own.ok_or_else(|| {
            Failure::input(format_args!("--seat: {} has seats 1 to {seats}", board.name()))
        })?;
        if self.others.len() >= teams.len() {
            return Err(Failure::input(format_args!(
                "--with: {} has room for {} people in all",
                board.name(),
                teams.len()
            )));
        }
        let name = self.name.clone().or(env::var("USER").ok()).unwrap_or_else(|| "you".to_owned());
        let mut others = self.others.iter().cloned().map(Player::Person);
        let player = |team| match team == own {
            true => Player::Person(name.clone()),
            false => others.next().unwrap_or_else(|| Player::Bot(self.against.clone())),
        };
        Ok(v1::StartPlayRequest {
            board: board.to_json(),
            sides: (0..teams.len())
                .map(player)
                .map(|player| v1::Side { player: Some(player) })
                .collect(),
            time_control: Some(self.time_control.clone()),
        })
    }
}
