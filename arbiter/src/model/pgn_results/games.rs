//! Collecting the results of PGN games, and counting the games that cannot be rated.

use std::{borrow::Cow, collections::HashMap, fmt::Display, num::NonZero, path::Path};

use foldhash::quality::RandomState;
use rookery_rules::pgn::{ReadError, Record, ResultTag, seat_tag};
use rookery_rules::{BoardError, MAX_SEATS};
use smallvec::SmallVec;

use super::boards::BoardIndex;
use super::files::ParsedGame;
use super::jobs::{FinishedGames, MatchupKeys, hash};

/// How many skipped games of each kind are reported by file and line.
const PLACES_SHOWN: usize = 5;
/// About six plies of compacted moves. Games that share this prefix probably share an opening.
const OPENING_BYTES: usize = 14;

#[derive(Default)]
pub struct GameCollector {
    /// The engines, in the order in which they appear.
    pub names: Vec<String>,
    pub boards: BoardIndex,
    pub played: FinishedGames,
    pub unfinished: SkippedGames,
    pub unreadable: SkippedGames,
    by_tag: HashMap<String, u32, RandomState>,
    by_name: HashMap<String, u32>,
}

#[derive(Default)]
pub struct SkippedGames {
    pub count: u64,
    /// The file, line and cause of the first few skipped games.
    pub first: Vec<String>,
    /// How many are listed, if not [`PLACES_SHOWN`].
    most: Option<usize>,
}

/// A finished game's result.
pub struct PgnGame {
    pub board: usize,
    pub keys: MatchupKeys,
    teams: usize,
    engines: [u32; MAX_SEATS],
    places: [u8; MAX_SEATS],
}

impl PgnGame {
    /// By team.
    pub fn engines(&self) -> &[u32] {
        &self.engines[..self.teams]
    }

    pub fn places(&self) -> &[u8] {
        &self.places[..self.teams]
    }
}

/// Why a game of a PGN file cannot be rated.
#[derive(Debug, thiserror::Error)]
enum UnreadableGame {
    #[error(transparent)]
    Pgn(#[from] ReadError),
    #[error("bad OtherChessBoard tag: {0}")]
    Board(#[from] BoardError),
    #[error("the seats of one team have different players")]
    MixedTeam,
    #[error("it names no {0}; add [{0} \"NAME\"]")]
    NoPlayer(Cow<'static, str>),
    #[error("Places must hold {0} places, from 1")]
    Places(usize),
    #[error("a game of more than two seats needs an OtherChessBoard tag")]
    NoBoard,
}

impl SkippedGames {
    pub fn add(&mut self, file: &Path, line: usize, cause: impl Display) {
        self.add_at(self.first.len(), file, line, cause);
    }

    /// Counts a game, and lists it at `position` if that is within the list's limit.
    fn add_at(&mut self, position: usize, file: &Path, line: usize, cause: impl Display) {
        self.count += 1;
        let most = self.most.unwrap_or(PLACES_SHOWN);
        if position < most {
            self.first.insert(position, format!("{}:{line}: {cause}", file.display()));
            self.first.truncate(most);
        }
    }
}

impl GameCollector {
    /// Lists this many skipped games of each kind.
    pub fn listing(most: usize) -> Self {
        let skipped = || SkippedGames { most: Some(most), ..Default::default() };
        Self { unfinished: skipped(), unreadable: skipped(), ..Self::default() }
    }

    pub fn add(&mut self, file: &Path, game: &ParsedGame) {
        if let Some(PgnGame { board, keys, teams, engines, places }) = self.read(file, game) {
            self.played.add(board, &engines[..teams], &places[..teams], keys);
        }
    }

    /// Notes a file that could not be read to its end. The file is listed first, so that skipped games cannot hide it.
    pub fn add_broken(&mut self, file: &Path, error: &ReadError) {
        let cause = format_args!("the rest of the file cannot be read: {error}");
        self.unreadable.add_at(0, file, error.line(), cause);
    }

    /// Returns a game's result without adding it, or notes why it has none.
    pub fn read(&mut self, file: &Path, game: &ParsedGame) -> Option<PgnGame> {
        match self.result_of(game) {
            Ok(result @ Some(_)) => return result,
            Ok(None) => self.unfinished.add(file, game.record.line(), "it has no result"),
            Err(cause) => self.unreadable.add(file, game.record.line(), cause),
        }
        None
    }

    fn result_of(&mut self, game: &ParsedGame) -> Result<Option<PgnGame>, UnreadableGame> {
        let ParsedGame { record, moves } = game;
        record.check_whole()?;
        let (board, teams) = self.boards.of(record)?;
        let mut names = SmallVec::<[_; 2]>::new();
        for team in teams {
            let name = player(record, team[0])?;
            if team[1..].iter().any(|&seat| record.tag(&seat_tag(seat)).as_ref() != Some(&name)) {
                return Err(UnreadableGame::MixedTeam);
            }
            names.push(name);
        }
        let Some(by_seat) = places(record, teams.iter().map(Vec::len).sum())? else {
            return Ok(None);
        };
        let (mut engines, mut places, size) = ([0; MAX_SEATS], [0; MAX_SEATS], teams.len());
        places.iter_mut().zip(teams).for_each(|(place, team)| *place = by_seat[team[0]]);
        engines.iter_mut().zip(&names).for_each(|(id, name)| *id = self.engine(name));

        let start = record.tag("FEN").unwrap_or_default();
        let whole_game = (board, &engines[..size], &start, &moves.all, &places[..size]);
        let number = record.tag("GameNumber").and_then(|number| number.parse().ok());
        // Some runners write a round's games as 3.1, 3.2 and so on.
        let round = record.tag("Round");
        let round = round.as_ref().and_then(|round| round.split('.').next());
        let is_marked = !moves.book().is_empty() || !start.is_empty() || number.is_some();
        let first_moves = moves.all.get(..OPENING_BYTES).filter(|_| !is_marked);
        let keys = MatchupKeys {
            opening: hash((&start, moves.book())),
            first_moves: hash(first_moves) as u32,
            round: hash((record.tag("Event"), round)) as u32,
            number: number.unwrap_or(0),
            fingerprint: NonZero::new(hash(whole_game)).filter(|_| !moves.all.is_empty()),
        };
        Ok(Some(PgnGame { board, keys, teams: size, engines, places }))
    }

    fn engine(&mut self, tag: &str) -> u32 {
        if let Some(&engine) = self.by_tag.get(tag) {
            return engine;
        }
        // Control characters in a name must not reach the terminal.
        let name = rookery_text::composed(tag).replace(char::is_control, " ");
        let engine = *self.by_name.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        });
        self.by_tag.insert(tag.to_owned(), engine);
        engine
    }
}

fn player(game: &Record, seat: usize) -> Result<Cow<'_, str>, UnreadableGame> {
    let tag = seat_tag(seat);
    let name = game.tag(&tag).filter(|name| !matches!(&**name, "" | "?"));
    name.ok_or(UnreadableGame::NoPlayer(tag))
}

/// Returns each seat's finishing place, or `None` if the game is unfinished.
fn places(game: &Record, seats: usize) -> Result<Option<[u8; MAX_SEATS]>, UnreadableGame> {
    let mut places = [0; MAX_SEATS];
    if seats > 2 {
        let Some(tag) = game.tag("Places") else { return Ok(None) };
        let place = |word: &str| word.parse().ok().filter(|&p| (1..=seats as u8).contains(&p));
        let given: Option<Vec<u8>> = tag.split_whitespace().map(place).collect();
        let given = given.filter(|given| given.len() == seats);
        let given = given.ok_or(UnreadableGame::Places(seats))?;
        places[..seats].copy_from_slice(&given);
    } else if game.tag("Seat3").is_some() {
        return Err(UnreadableGame::NoBoard);
    } else {
        places[..2].copy_from_slice(match game.result()? {
            ResultTag::WhiteWins => &[1, 2],
            ResultTag::BlackWins => &[2, 1],
            ResultTag::Draw => &[1, 1],
            ResultTag::Unfinished => return Ok(None),
        });
    }
    Ok(Some(places))
}
