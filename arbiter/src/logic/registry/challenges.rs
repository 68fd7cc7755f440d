//! Challenges: short unrated matches between two bots.

use rookery_proto::v1::ChallengeRequest;
use rookery_rules::Configuration;
use rookery_tournament::{BoardSettings, Openings, Tournament};

use super::{Registry, bot_named, may_manage, require_version};
use crate::logic::error::{Conflict, Error, Forbidden, Result, invalid};
use crate::logic::quotas::DAY_MS;
use crate::logic::tokens::Caller;
use crate::logic::tournaments::{Tournaments, require_tournament};
use crate::model::work::WorkKind;
use crate::storage::store::{Transaction, now_ms};

/// The audit log's word for a challenge, by which the quota counts them.
const ACTION: &str = "challenged";
const TIME_CONTROL: &str = "10+0.1";
/// Each round is one opening from every side.
const ROUNDS: u32 = 2;
/// Never the contest's own openings, which a challenge would give away.
const OPENINGS: Openings = Openings::Random { plies: 4 };

impl Registry {
    /// Returns the match's id.
    pub async fn challenge(&self, caller: Caller, request: ChallengeRequest) -> Result<String> {
        let (challenger, builtins) = (caller.clone(), self.tournaments.builtins.clone());
        let plan = self.store.read(move |tx| {
            let own = require_version(tx, &request.engine.trim().parse().map_err(invalid)?)?;
            if !may_manage(&challenger, &own) {
                return Err(Forbidden::OthersBot { bot: own.label(), owner: own.owner_name }.into());
            }
            let like = request
                .like
                .map(|id| {
                    Ok::<_, Error>(
                        tx.schedule(&require_tournament(tx, id.parse().map_err(invalid)?)?)?,
                    )
                })
                .transpose()?;
            let names = [request.engine, request.opponent].map(|name| name.trim().to_owned());
            let title = names.join(" challenges ");
            let engines = names
                .into_iter()
                .map(|name| bot_named(name, &builtins))
                .collect::<Result<_, _>>()
                .map_err(invalid)?;
            Ok::<_, Error>(with_conditions(
                Tournament::new(title, Vec::new(), engines),
                like.as_ref().map(|it| &it.tournament),
            ))
        });
        let mut tournament = plan.await?;
        tournament.seed = getrandom::u32().map_err(std::io::Error::other)?.into();
        let tournament = self.resolve(&caller, tournament, None).await?;
        tournament.check().map_err(invalid)?;
        let (tournaments, title) = (
            Tournaments { requester: Some(caller.clone()), ..self.tournaments.clone() },
            tournament.name.clone(),
        );
        let count = move |tx: &Transaction, id| {
            if caller.is_restricted()
                && tx.times_done(&caller.name, ACTION, now_ms() - DAY_MS)?
                    >= caller.quotas.challenges
            {
                return Err(Conflict::DailyChallenges(caller.quotas.challenges).into());
            }
            Ok(tx.audit(&caller.name, ACTION, &title, Some(id))?)
        };
        Ok(tournaments.submit(WorkKind::Private, tournament, Vec::new(), count).await?.id)
    }
}

fn with_conditions(mut challenge: Tournament, like: Option<&Tournament>) -> Tournament {
    let (configuration, time_control) = match like {
        Some(like) => {
            challenge.conditions.adjudication = like.conditions.adjudication.clone();
            challenge.conditions.time_margin = like.conditions.time_margin;
            let (threads, memory_mb) = like.format.bot_resources();
            challenge
                .engines
                .iter_mut()
                .for_each(|it| (it.settings.threads, it.settings.memory_mb) = (threads, memory_mb));
            (like.boards[0].configuration.clone(), like.boards[0].time_control.clone())
        }
        None => (
            Configuration::builtin("chess").expect("chess is built in"),
            TIME_CONTROL.parse().expect("the constant is a time control"),
        ),
    };
    Tournament {
        boards: vec![BoardSettings::new(configuration, ROUNDS, time_control, OPENINGS)],
        ..challenge
    }
}
