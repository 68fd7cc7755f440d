//! From the tags of games to their results, with a count of those that have none.

use std::{collections::HashMap, num::NonZero, path::Path};

use foldhash::quality::RandomState;
use rookery_rules::{MAX_SEATS, pgn::seat_tag};

use super::{
    boards::Boards,
    jobs::{Clues, Played, hash},
    skim::{Skim, Tag, decode},
};

/// How many games of each kind that is left out are reported by their places.
const PLACES_SHOWN: usize = 5;
/// About six plies of bare moves: games that share them probably share an opening.
const OPENING_BYTES: usize = 14;

#[derive(Default)]
pub struct Games {
    /// The engines, in the order in which they appear.
    pub names: Vec<String>,
    pub boards: Boards,
    pub played: Played,
    pub unfinished: LeftOut,
    pub unreadable: LeftOut,
    by_tag: HashMap<Vec<u8>, u32, RandomState>,
    by_name: HashMap<String, u32>,
}

#[derive(Default)]
pub struct LeftOut {
    pub count: u64,
    /// The place and the cause, for the first few.
    pub first: Vec<String>,
}

impl LeftOut {
    fn add(&mut self, file: &Path, game: &Skim, cause: &str) {
        self.count += 1;
        if self.first.len() < PLACES_SHOWN {
            self.first.push(format!("{}:{}: {cause}", file.display(), game.line));
        }
    }
}

impl Games {
    pub fn add(&mut self, file: &Path, game: &Skim) {
        match self.read(game) {
            Ok(true) => {}
            Ok(false) => self.unfinished.add(file, game, "it has no result"),
            Err(cause) => self.unreadable.add(file, game, &cause),
        }
    }

    /// Keeps the game if it is finished, and says whether it is.
    fn read(&mut self, game: &Skim) -> Result<bool, String> {
        if let Some(fault) = game.fault {
            return Err(fault.to_owned());
        }
        let (board, teams) = self.boards.of(game)?;
        let mut names: [&[u8]; MAX_SEATS] = Default::default();
        for (name, team) in names.iter_mut().zip(teams) {
            *name = player(game, team[0])?;
            if team[1..].iter().any(|&seat| game.player(seat) != Some(name)) {
                return Err("the seats of one team have different players".to_owned());
            }
        }
        let Some(by_seat) = places(game, teams.iter().map(Vec::len).sum())? else {
            return Ok(false);
        };
        let (mut engines, mut places, size) = ([0; MAX_SEATS], [0; MAX_SEATS], teams.len());
        places.iter_mut().zip(teams).for_each(|(place, team)| *place = by_seat[team[0]]);
        engines.iter_mut().zip(&names[..size]).for_each(|(id, name)| *id = self.engine(name));

        let start = game.tag(Tag::Fen).unwrap_or_default();
        let whole_game = (board, &engines[..size], start, &game.moves, &places[..size]);
        let number = game.tag(Tag::GameNumber).and_then(|n| str::from_utf8(n).ok()?.parse().ok());
        // Some runners write a round's games as 3.1, 3.2 and so on.
        let round = game.tag(Tag::Round).and_then(|round| round.split(|&b| b == b'.').next());
        let is_marked = game.book > 0 || !start.is_empty() || number.is_some();
        let first_moves = game.moves.get(..OPENING_BYTES).filter(|_| !is_marked);
        let clues = Clues {
            opening: hash((start, &game.moves[..game.book])),
            first_moves: hash(first_moves) as u32,
            round: hash((game.tag(Tag::Event), round)) as u32,
            number: number.unwrap_or(0),
            fingerprint: NonZero::new(hash(whole_game)).filter(|_| !game.moves.is_empty()),
        };
        self.played.add(board, &engines[..size], &places[..size], clues);
        Ok(true)
    }

    fn engine(&mut self, tag: &[u8]) -> u32 {
        if let Some(&engine) = self.by_tag.get(tag) {
            return engine;
        }
        let engine = *self.by_name.entry(decode(tag)).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        });
        self.by_tag.insert(tag.to_vec(), engine);
        engine
    }
}

fn player(game: &Skim, seat: usize) -> Result<&[u8], String> {
    game.player(seat).filter(|name| !matches!(name, [] | [b'?'])).ok_or_else(|| {
        let tag = seat_tag(seat);
        format!("it names no {tag}; add [{tag} \"NAME\"]")
    })
}

/// By seat, unless the game is unfinished.
fn places(game: &Skim, seats: usize) -> Result<Option<[u8; MAX_SEATS]>, String> {
    let mut places = [0; MAX_SEATS];
    if seats > 2 {
        let Some(tag) = game.tag(Tag::Places) else { return Ok(None) };
        let place = |word: &str| word.parse().ok().filter(|&p| (1..=seats as u8).contains(&p));
        let given: Option<Vec<u8>> = decode(tag).split_whitespace().map(place).collect();
        let given = given.filter(|given| given.len() == seats);
        let given = given.ok_or_else(|| format!("Places must hold {seats} places, from 1"))?;
        places[..seats].copy_from_slice(&given);
    } else if game.player(2).is_some() {
        return Err("a game of more than two seats needs an OtherChessBoard tag".to_owned());
    } else {
        places[..2].copy_from_slice(match game.tag(Tag::Result).or(game.ending) {
            Some(b"1-0") => &[1, 2],
            Some(b"0-1") => &[2, 1],
            Some(b"1/2-1/2" | b"1/2" | b"\xc2\xbd-\xc2\xbd" | b"\xbd-\xbd") => &[1, 1],
            Some(b"*" | b"?" | b"") | None => return Ok(None),
            Some(other) => {
                return Err(format!(
                    "the result `{:.20}` is not 1-0, 0-1, 1/2-1/2 or *",
                    decode(other)
                ));
            }
        });
    }
    Ok(Some(places))
}
