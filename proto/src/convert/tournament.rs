//! Tournaments, with their boards and engines, to and from their messages.

use rookery_tournament::{
    BoardSettings, Book, BookFormat, Builtin, Bundle, BundledFile, Engine, EngineBook,
    OpeningPolicy, Openings, Order, Pairing, Program, Protocol, Tournament,
};

use super::{BadMessage, all, board, duration, millis, parse, required};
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
            format: Some(tournament.format.into()),
            pairing: Some(tournament.pairing.into()),
            max_faults: Some(tournament.max_faults),
            tolerance: Some(tournament.tolerance),
            sprt: tournament.sprt.map(Into::into),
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
        };
        tournament.check().map_err(|invalid| BadMessage(invalid.to_string()))?;
        Ok(tournament)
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
                Openings::Random { plies } => Some(v1::venue::Openings::RandomPlies(*plies)),
                Openings::Book(book) => Some(v1::venue::Openings::Book(book.into())),
            },
            one_opening_per_round: board.opening_policy == OpeningPolicy::Round,
        }
    }
}

impl TryFrom<v1::Venue> for BoardSettings {
    type Error = BadMessage;

    fn try_from(message: v1::Venue) -> Result<Self, BadMessage> {
        Ok(Self {
            configuration: board(&message.board)?,
            rounds: message.rounds,
            time_control: parse("time_control", &message.time_control)?,
            openings: match message.openings {
                None | Some(v1::venue::Openings::RandomPlies(0)) => Openings::Start,
                Some(v1::venue::Openings::RandomPlies(plies)) => Openings::Random { plies },
                Some(v1::venue::Openings::Book(book)) => Openings::Book(book.try_into()?),
            },
            opening_policy: match message.one_opening_per_round {
                true => OpeningPolicy::Round,
                false => OpeningPolicy::Encounter,
            },
        })
    }
}

impl From<Pairing> for v1::Pairing {
    fn from(
        Pairing { challengers, single_games, fixed_sides, reversed, pyramid }: Pairing,
    ) -> Self {
        Self {
            challengers: challengers.map(|count| count as u32),
            single_games,
            fixed_sides,
            reversed,
            pyramid,
        }
    }
}

impl From<v1::Pairing> for Pairing {
    fn from(
        v1::Pairing { challengers, single_games, fixed_sides, reversed, pyramid }: v1::Pairing,
    ) -> Self {
        Self {
            challengers: challengers.map(|count| count as usize),
            single_games,
            fixed_sides,
            reversed,
            pyramid,
        }
    }
}

impl From<&Book> for v1::Book {
    fn from(book: &Book) -> Self {
        let format = match book.format {
            BookFormat::Epd => v1::BookFormat::Epd,
            BookFormat::Pgn => v1::BookFormat::Pgn,
            BookFormat::Polyglot => v1::BookFormat::Polyglot,
        };
        Self {
            hash: book.hash.to_string(),
            format: format.into(),
            shuffled: book.order == Order::Random,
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
            format: match message.format() {
                v1::BookFormat::Epd => BookFormat::Epd,
                v1::BookFormat::Pgn => BookFormat::Pgn,
                v1::BookFormat::Polyglot => BookFormat::Polyglot,
                v1::BookFormat::Unspecified => {
                    return Err(BadMessage::at("book", "it needs a format"));
                }
            },
            order: if message.shuffled { Order::Random } else { Order::Sequential },
            plies: message.plies,
            skip: message.skip,
        })
    }
}

impl From<&Engine> for v1::Engine {
    fn from(engine: &Engine) -> Self {
        let option = |(name, value): &(String, String)| v1::EngineOption {
            name: name.clone(),
            value: value.clone(),
        };
        Self {
            name: engine.name.clone(),
            program: Some(match &engine.program {
                Program::Builtin(builtin) => v1::engine::Program::Builtin(builtin.into()),
                Program::Bundle(bundle) => v1::engine::Program::Bundle(bundle.into()),
                Program::Person => v1::engine::Program::Person(true),
                Program::Registered(bot) => v1::engine::Program::Registered(bot.to_string()),
            }),
            options: engine.options.iter().map(option).collect(),
            legal_moves: engine.legal_moves,
            time_control: engine.time_control.as_ref().map(ToString::to_string),
            configurations: engine.configurations.clone(),
            withdrawn: engine.withdrawn,
            protocol: v1::Protocol::from(engine.protocol).into(),
            ponder: engine.ponder,
            threads: engine.threads,
            memory_mb: engine.memory_mb,
            target: Some((&engine.target).into()),
            builds: engine.builds.iter().map(Into::into).collect(),
            restart: engine.restart,
            time_margin_ms: engine.time_margin.map(millis),
            init: engine.init.clone(),
            white_pov: engine.white_pov,
            book: engine
                .book
                .map(|book| v1::EngineBook { hash: book.hash.to_string(), plies: book.plies }),
        }
    }
}

impl TryFrom<v1::Engine> for Engine {
    type Error = BadMessage;

    fn try_from(message: v1::Engine) -> Result<Self, BadMessage> {
        Ok(Self {
            protocol: message.protocol().into(),
            name: message.name,
            program: match required("an engine's program", message.program)? {
                v1::engine::Program::Builtin(builtin) => Program::Builtin(builtin.into()),
                v1::engine::Program::Bundle(bundle) => Program::Bundle(bundle.try_into()?),
                v1::engine::Program::Person(_) => Program::Person,
                v1::engine::Program::Registered(bot) => {
                    Program::Registered(parse("registered", &bot)?)
                }
            },
            options: message
                .options
                .into_iter()
                .map(|option| (option.name, option.value))
                .collect(),
            legal_moves: message.legal_moves,
            time_control: message
                .time_control
                .map(|text| parse("time_control", &text))
                .transpose()?,
            configurations: message.configurations,
            withdrawn: message.withdrawn,
            ponder: message.ponder,
            threads: message.threads,
            memory_mb: message.memory_mb,
            target: message.target.unwrap_or_default().into(),
            builds: all(message.builds)?,
            restart: message.restart,
            time_margin: message.time_margin_ms.map(duration),
            init: message.init,
            white_pov: message.white_pov,
            book: message.book.map(TryInto::try_into).transpose()?,
            owner: None,
            version: None,
        })
    }
}

impl TryFrom<v1::EngineBook> for EngineBook {
    type Error = BadMessage;

    fn try_from(message: v1::EngineBook) -> Result<Self, BadMessage> {
        Ok(Self { hash: parse("book", &message.hash)?, plies: message.plies })
    }
}

impl From<Protocol> for v1::Protocol {
    fn from(protocol: Protocol) -> Self {
        match protocol {
            Protocol::Uci => Self::Uci,
            Protocol::Xboard => Self::Xboard,
        }
    }
}

impl From<v1::Protocol> for Protocol {
    fn from(message: v1::Protocol) -> Self {
        match message {
            v1::Protocol::Unspecified | v1::Protocol::Uci => Self::Uci,
            v1::Protocol::Xboard => Self::Xboard,
        }
    }
}

impl From<&Builtin> for v1::Builtin {
    fn from(builtin: &Builtin) -> Self {
        Self { name: builtin.name.clone(), version: builtin.version }
    }
}

impl From<v1::Builtin> for Builtin {
    fn from(message: v1::Builtin) -> Self {
        Self { name: message.name, version: message.version }
    }
}

impl From<&Bundle> for v1::Bundle {
    fn from(bundle: &Bundle) -> Self {
        let file = |file: &BundledFile| v1::BundledFile {
            path: file.path.clone(),
            mentions: file.mentions.clone(),
            hash: file.hash.to_string(),
            executable: file.executable,
            written: file.written,
        };
        Self { command: bundle.command.clone(), files: bundle.files.iter().map(file).collect() }
    }
}

impl TryFrom<v1::Bundle> for Bundle {
    type Error = BadMessage;

    fn try_from(message: v1::Bundle) -> Result<Self, BadMessage> {
        let bundle = Self { command: message.command, files: all(message.files)? };
        bundle.check().map_err(|cause| BadMessage::at("bundle", cause))?;
        Ok(bundle)
    }
}

impl TryFrom<v1::BundledFile> for BundledFile {
    type Error = BadMessage;

    fn try_from(message: v1::BundledFile) -> Result<Self, BadMessage> {
        let hash = parse("hash", &message.hash)?;
        Ok(Self {
            path: message.path,
            mentions: message.mentions,
            hash,
            executable: message.executable,
            written: message.written,
        })
    }
}
