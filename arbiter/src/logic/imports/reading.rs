//! Reading a PGN file for an import: each game is replayed, and written to a temporary file in parts.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use prost::Message;
use rookery_rules::pgn::Record;
use rookery_tournament::TimeControl;

use crate::model::pgn_results::{GameCollector, ParsedGame, PgnGame, read_pgn};
use crate::storage::store::{GameSummaries, ImportHeader, ImportedGame};

const PART_BYTES: usize = 1 << 20;
const MAX_PROBLEMS: usize = 1_000;
const MAX_GAMES: u64 = 20_000_000;
const MAX_NAMES: usize = 100_000;
const MAX_NAME_BYTES: usize = 200;
const MAX_CONDITIONS: usize = 10_000;
/// With the players, the moves and the result, these tell one game from another.
const IDENTIFYING_TAGS: [&str; 8] =
    ["Event", "Site", "Date", "Round", "FEN", "GameNumber", "GameStartTime", "UTCTime"];

#[derive(Debug, thiserror::Error)]
pub enum ReadFailure {
    #[error(
        "it is past the limit of {MAX_GAMES} games, {MAX_NAMES} players or {MAX_CONDITIONS} time controls; split it"
    )]
    TooLarge,
    #[error(transparent)]
    File(#[from] io::Error),
}

pub struct ReadFile {
    pub header: ImportHeader,
    pub collector: GameCollector,
    pub games: u64,
    parts: File,
    /// The sizes of each part's summaries and of its packed PGN.
    sizes: Vec<[usize; 2]>,
}

struct Reader {
    file: ReadFile,
    /// The tag that marks a game as imported.
    mark: String,
    summaries: GameSummaries,
    text: String,
    conditions: HashMap<(usize, String), u32>,
    boards: HashMap<usize, usize>,
    /// How many games with no moves have had each key.
    alike: HashMap<u64, u64>,
    failure: Option<ReadFailure>,
}

impl ReadFile {
    /// `name` is what messages call the file. This blocks.
    pub fn read(path: &Path, name: &str) -> Result<Self, ReadFailure> {
        let (header, collector) = (ImportHeader::default(), GameCollector::listing(MAX_PROBLEMS));
        let mut reader = Reader {
            file: Self {
                header,
                collector,
                games: 0,
                parts: tempfile::tempfile()?,
                sizes: Vec::new(),
            },
            mark: format!("[Imported \"{}\"]\n", name.replace(['"', '\\'], "_")),
            summaries: GameSummaries::default(),
            text: String::new(),
            conditions: HashMap::new(),
            boards: HashMap::new(),
            alike: HashMap::new(),
            failure: None,
        };
        let broken = read_pgn(path, Path::new(name), &mut |member, game| {
            reader.failure = reader.failure.take().or_else(|| reader.add(member, game).err());
        })?;
        reader.failure.take().map_or_else(|| Ok(reader.end_part()?), Err)?;
        let mut file = reader.file;
        broken.iter().for_each(|(member, error)| file.collector.add_broken(member, error));
        file.header.names = file.collector.names.clone();
        Ok(file)
    }

    /// Returns each part's summaries and packed PGN.
    pub fn parts(&self) -> impl Iterator<Item = io::Result<[Vec<u8>; 2]>> {
        let mut offset = 0;
        self.sizes.iter().map(move |sizes| {
            let mut part = sizes.map(|size| vec![0; size]);
            for bytes in &mut part {
                (&self.parts).seek(SeekFrom::Start(offset))?;
                (&self.parts).read_exact(bytes)?;
                offset += bytes.len() as u64;
            }
            Ok(part)
        })
    }
}

impl Reader {
    fn add(&mut self, member: &Path, parsed: &ParsedGame) -> Result<(), ReadFailure> {
        let Some(game) = self.file.collector.read(member, parsed) else { return Ok(()) };
        let record = &parsed.record;
        let ReadFile { header, collector, .. } = &mut self.file;
        if game
            .engines()
            .iter()
            .any(|&engine| collector.names[engine as usize].len() > MAX_NAME_BYTES)
        {
            collector.unreadable.add(
                member,
                record.line(),
                format_args!("a name is longer than {MAX_NAME_BYTES} bytes"),
            );
            return Ok(());
        }
        let known = self.boards.get(&game.board).map(|&board| header.boards[board].clone());
        let board = match known
            .map_or_else(|| record.configuration(), Ok)
            .and_then(|it| record.check_moves(&it).map(|()| it))
        {
            Ok(configuration) => *self.boards.entry(game.board).or_insert_with(|| {
                header.boards.push(configuration);
                header.boards.len() - 1
            }),
            Err(error) => {
                collector.unreadable.add(member, error.line(), error);
                return Ok(());
            }
        };
        let conditions = *self
            .conditions
            .entry((board, time_control_tags(record)))
            .or_insert_with_key(|(_, tags)| {
                header.conditions.push((board, canonical_time_control(tags)));
                header.conditions.len() as u32 - 1
            });
        self.file.games += 1;
        if self.file.games > MAX_GAMES
            || self.file.collector.names.len() > MAX_NAMES
            || self.conditions.len() > MAX_CONDITIONS
        {
            return Err(ReadFailure::TooLarge);
        }
        let (key, keys) = (self.key(parsed, &game, board), &game.keys);
        self.summaries.games.push(ImportedGame {
            key,
            conditions,
            engines: game.engines().to_vec(),
            places: game.places().to_vec(),
            opening: keys.opening,
            first_moves: keys.first_moves,
            round: keys.round,
            number: keys.number,
            fingerprint: keys.fingerprint.map_or(0, u64::from),
        });
        let [tags, moves] = record.tags_and_rest();
        self.text.extend([
            tags,
            "\n",
            if record.tag("Imported").is_none() { &self.mark } else { "" },
            "\n",
            moves,
            "\n\n",
        ]);
        if self.text.len() >= PART_BYTES {
            self.end_part()?;
        }
        Ok(())
    }

    /// The store keeps these keys, so how they are made must never change.
    fn key(&mut self, parsed: &ParsedGame, game: &PgnGame, board: usize) -> u64 {
        let ParsedGame { record, moves } = parsed;
        let (ReadFile { header, collector, .. }, mut bytes) =
            (&self.file, Vec::with_capacity(1_024));
        let tags = IDENTIFYING_TAGS.map(|name| record.tag(name).unwrap_or_default());
        // A tag that is unknown, such as `????.??.??`, is the same as none.
        let tags = tags.iter().map(|value| value.trim_matches(['?', '.', '-']));
        let names = game.engines().iter().map(|&engine| collector.names[engine as usize].as_str());
        for text in tags.chain(names).chain([header.boards[board].signature()]) {
            bytes.extend(text.bytes().chain([0]));
        }
        bytes.extend(game.places().iter().chain(&moves.all));
        let key = u64::from_le_bytes(std::array::from_fn({
            let hash = blake3::hash(&bytes);
            move |at| hash.as_bytes()[at]
        }));
        if !moves.all.is_empty() {
            return key;
        }
        // Nothing tells bare results apart, so the second in one file is the same game as the second in another.
        key.wrapping_add(*self.alike.entry(key).and_modify(|count| *count += 1).or_default())
    }

    fn end_part(&mut self) -> io::Result<()> {
        let part = [
            std::mem::take(&mut self.summaries).encode_to_vec(),
            zstd::bulk::compress(self.text.as_bytes(), 1)?,
        ];
        self.text.clear();
        self.file.sizes.push(part.each_ref().map(Vec::len));
        part.iter().try_for_each(|bytes| self.file.parts.write_all(bytes))
    }
}

/// Returns a game's limits as one would type a time control.
fn time_control_tags(record: &Record) -> String {
    let clock = record.tag("TimeControl").filter(|it| !matches!(&**it, "" | "-" | "?"));
    let clock = clock.map(|it| {
        it.strip_suffix("/move")
            .map_or_else(|| it.to_string(), |seconds| format!("movetime={seconds}"))
    });
    let limits = [("NodeLimit", "nodes"), ("DepthLimit", "depth")]
        .map(|(tag, key)| record.tag(tag).map(|it| format!("{key}={it}")));
    Vec::from_iter(clock.into_iter().chain(limits.into_iter().flatten())).join(" ")
}

fn canonical_time_control(text: &str) -> Option<String> {
    text.parse::<TimeControl>().ok().filter(|_| !text.is_empty()).map(|control| control.to_string())
}
