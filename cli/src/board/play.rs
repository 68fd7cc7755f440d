//! `rookery board play`.

use std::{env, path::PathBuf};

use clap::builder::NonEmptyStringValueParser;
use rookery_engines::Bot;
use rookery_lab::Lab;
use rookery_proto::{v1, v1::side::Player};
use rookery_rules::Configuration;
use rookery_web::documents;

use super::load_configuration;
use crate::connection::DEFAULT_DATA;
use crate::machine::builtin_worker;
use crate::runtime::{cores, stop_signals};
use crate::serving::{DASHBOARD, listen_for_browsers};
use crate::{Output, Result, note, parsers};

/// A game with a person holds a slot while the person thinks, so even one core gets several.
const MIN_SLOTS: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in name, or the path of a board file
    #[arg(required_unless_present = "resume")]
    board: Option<String>,
    /// Start no new game, but serve the stored ones, so that their links work again
    #[arg(long, conflicts_with = "board")]
    resume: bool,
    /// Your seat; with two players, 1 is White and 2 is Black
    #[arg(long, value_name = "N", default_value = "1")]
    seat: usize,
    /// The name that you are rated under [default: your login]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Another person, who gets the next free team and a link; may be repeated
    #[arg(long = "with", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    others: Vec<String>,
    /// The built-in bot for the remaining teams
    #[arg(long, value_name = "BOT", default_value = "alphabeta", value_parser = parsers::bot())]
    against: Bot,
    /// The bots' time control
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

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let board = arguments.board.as_deref().map(load_configuration).transpose()?;
    let request = board.map(|board| arguments.request(&board)).transpose()?;
    let (listener, site) =
        listen_for_browsers("--listen", arguments.listen, arguments.insecure).await?;
    let mut signals = stop_signals()?;
    let mut lab =
        Lab::open_with_dashboard(&arguments.data, Default::default(), Some((listener, DASHBOARD)))
            .await?;
    match request {
        Some(request) => {
            invite(lab.client().start_play(request).await?, arguments.seat, &site, out)?
        }
        None => note!("Serving {site}, where the links of kept games work again."),
    }
    note(
        "Ctrl-C stops serving. Games are kept, and `rookery board play --resume` serves them again.",
    );
    lab.work_until(builtin_worker(cores().max(MIN_SLOTS))?, signals.next()).await?;
    Ok(lab.close().await?)
}

/// Prints each person's link, starting with the person who has `seat`.
fn invite(mut started: v1::StartPlayResponse, seat: usize, site: &str, out: Output) -> Result<()> {
    started.invitations.sort_by_key(|invitation| !invitation.seats.contains(&(seat as u32)));
    if out.json {
        return out.json(&documents::started_game(&started, site));
    }
    for invitation in &started.invitations {
        note!("For {}, to open in a browser:", invitation.person);
        out.text(documents::invitation_link(site, &started.id, invitation))?;
    }
    Ok(())
}

impl Arguments {
    fn request(&self, board: &Configuration) -> Result<v1::StartPlayRequest> {
        let (teams, seats) = (board.teams(), board.seats());
        let own = teams.iter().position(|team| team.iter().any(|seat| seat.number() == self.seat));
        let own =
            own.ok_or_else(|| bad_input!("--seat: {} has seats 1 to {seats}", board.name()))?;
        if self.others.len() >= teams.len() {
            let (board, room) = (board.name(), teams.len());
            return Err(bad_input!("--with: {board} has room for {room} people in all"));
        }
        let name = self.name.clone().or(env::var("USER").ok()).unwrap_or_else(|| "you".to_owned());
        let mut others = self.others.iter().cloned().map(Player::Person);
        let player = |team| match team == own {
            true => Player::Person(name.clone()),
            false => others.next().unwrap_or_else(|| Player::Bot(self.against.name().into())),
        };
        let players = (0..teams.len()).map(player);
        Ok(v1::StartPlayRequest {
            board: board.to_json(),
            sides: players.map(|player| v1::Side { player: Some(player) }).collect(),
            time_control: Some(self.time_control.clone()),
        })
    }
}
