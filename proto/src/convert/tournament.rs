//! Tournaments, with their boards, to and from their messages.

use rookery_tournament::{
    BoardSettings, Book, BookOrder, Contest, OpeningPolicy, Openings, Pairing, Tournament,
};

use super::{BadMessage, all, board, parse};
use crate::v1;

impl From<&Tournament> for v1::Tournament {
    fn from(tournament: &Tournament) -> Self {
        Self {
            name: tournament.name.clone(),
            seed: tournament.seed,
            priority: tournament.priority,
            configurations: tournament.boards.iter().map(Into::into).collect(),
            engines: tournament.engines.iter().map(Into::into).collect(),
            conditions: Some((&tournament.conditions).into()),
            format: Some((&tournament.format).into()),
            pairing: Some(tournament.pairing.into()),
            max_faults: Some(tournament.max_faults),
            tolerance: Some(tournament.tolerance),
            sprt: tournament.sprt.map(Into::into),
            contest: tournament.contest.as_ref().map(Into::into),
            event: Some((&tournament.event).into()),
        }
    }
}

impl TryFrom<v1::Tournament> for Tournament {
    type Error = BadMessage;

    fn try_from(message: v1::Tournament) -> Result<Self, BadMessage> {
        let tournament = Self {
            name: message.name,
            seed: message.seed,
            priority: message.priority,
            boards: all(message.configurations)?,
            engines: all(message.engines)?,
            conditions: message.conditions.unwrap_or_default().into(),
            format: message.format.unwrap_or_default().into(),
            pairing: message.pairing.unwrap_or_default().into(),
            max_faults: message.max_faults.unwrap_or(Self::DEFAULT_MAX_FAULTS),
            tolerance: message.tolerance.unwrap_or(Self::DEFAULT_TOLERANCE),
            sprt: message.sprt.map(Into::into),
            contest: message.contest.map(Into::into),
            event: message.event.unwrap_or_default().try_into()?,
        };
        tournament.check()?;
        Ok(tournament)
    }
}

impl From<&Contest> for v1::Contest {
    fn from(contest: &Contest) -> Self {
        let Contest { opens_ms, closes_ms, uploads_per_day, final_rounds, .. } = *contest;
        let (join_code, final_format) =
            (contest.join_code.clone(), Some((&contest.final_format).into()));
        Self { opens_ms, closes_ms, join_code, uploads_per_day, final_format, final_rounds }
    }
}

impl From<v1::Contest> for Contest {
    fn from(message: v1::Contest) -> Self {
        let v1::Contest {
            opens_ms,
            closes_ms,
            join_code,
            uploads_per_day,
            final_format,
            final_rounds,
        } = message;
        let final_format = final_format.unwrap_or_default().into();
        Self {
            opens_ms,
            closes_ms,
            join_code,
            uploads_per_day,
            final_format,
            final_rounds,
            has_ended: false,
        }
    }
}

impl From<&BoardSettings> for v1::Venue {
    fn from(board: &BoardSettings) -> Self {
        Self {
            board: board.configuration.to_json(),
            rounds: board.rounds,
            time_control: board.time_control.to_string(),
            openings: match &board.openings {
                Openings::Start => None,
                Openings::Genfens { book, arguments } => {
                    Some(v1::venue::Openings::Genfens(v1::Genfens {
                        book: book.clone(),
                        arguments: arguments.clone(),
                    }))
                }
                Openings::Random { plies } | Openings::Balanced { plies, .. } => {
                    Some(v1::venue::Openings::RandomPlies(*plies))
                }
                Openings::Book(book) => Some(v1::venue::Openings::Book(book.into())),
            },
            max_opening_score: match board.openings {
                Openings::Balanced { max_score, .. } => Some(max_score),
                _ => None,
            },
            one_opening_per_round: board.opening_policy == OpeningPolicy::Round,
            book_name: board.book_name.clone(),
        }
    }
}

impl TryFrom<v1::Venue> for BoardSettings {
    type Error = BadMessage;

    fn try_from(message: v1::Venue) -> Result<Self, BadMessage> {
        Ok(Self {
            configuration: board(&message.board)?,
            rounds: message.rounds,
            book_name: message.book_name.map(|name| name.chars().take(200).collect()),
            time_control: parse("time_control", &message.time_control)?,
            openings: match message.openings {
                None | Some(v1::venue::Openings::RandomPlies(0)) => Openings::Start,
                Some(v1::venue::Openings::RandomPlies(plies)) => match message.max_opening_score {
                    Some(max_score) => Openings::Balanced { plies, max_score },
                    None => Openings::Random { plies },
                },
                Some(v1::venue::Openings::Book(book)) => Openings::Book(book.try_into()?),
                Some(v1::venue::Openings::Genfens(v1::Genfens { book, arguments })) => {
                    Openings::Genfens { book, arguments }
                }
            },
            opening_policy: match message.one_opening_per_round {
                true => OpeningPolicy::Round,
                false => OpeningPolicy::Encounter,
            },
        })
    }
}

impl From<Pairing> for v1::Pairing {
    fn from(pairing: Pairing) -> Self {
        let Pairing { challengers, single_games, fixed_sides, reversed, pyramid } = pairing;
        let challengers = challengers.map(|count| count as u32);
        Self { challengers, single_games, fixed_sides, reversed, pyramid }
    }
}

impl From<v1::Pairing> for Pairing {
    fn from(message: v1::Pairing) -> Self {
        let v1::Pairing { challengers, single_games, fixed_sides, reversed, pyramid } = message;
        let challengers = challengers.map(|count| count as usize);
        Self { challengers, single_games, fixed_sides, reversed, pyramid }
    }
}

impl From<&Book> for v1::Book {
    fn from(book: &Book) -> Self {
        Self {
            hash: book.hash.to_string(),
            format: v1::BookFormat::from(book.format).into(),
            shuffled: book.order == BookOrder::Random,
            plies: book.plies,
            skip: book.skip,
        }
    }
}

impl TryFrom<v1::Book> for Book {
    type Error = BadMessage;

    fn try_from(message: v1::Book) -> Result<Self, BadMessage> {
        Ok(Self {
            hash: parse("hash", &message.hash)?,
            format: message.format().known().ok_or(BadMessage::NoBookFormat)?,
            order: if message.shuffled { BookOrder::Random } else { BookOrder::Sequential },
            plies: message.plies,
            skip: message.skip,
        })
    }
}
