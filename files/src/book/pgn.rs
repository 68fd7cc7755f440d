//! Books whose openings are the main lines of PGN games.

use std::io::Read;

use rookery_rules::pgn::{self, Record};
use rookery_rules::{Configuration, Variant};
use rookery_tournament::Opening;

use super::error::{BadOpening, BookCause, BookError, Result, ScanEntry, Unusable};

/// The tags that name an opening, which are copied to the games played from it.
const KEPT_TAGS: [&str; 4] = ["ECO", "Opening", "TuneValues", "SubVariation"];
const MAX_TAG_CHARS: usize = 255;

pub(super) struct OpeningReader<'a, R> {
    records: pgn::Reader<R>,
    configuration: &'a Configuration,
    plies: usize,
    /// The last `Variant` tag that was found to fit, since looking one up builds its board.
    fitting_variant: Option<String>,
}

impl<'a, R: Read> OpeningReader<'a, R> {
    pub fn new(source: R, configuration: &'a Configuration, plies: usize) -> Self {
        Self { records: pgn::Reader::new(source), configuration, plies, fitting_variant: None }
    }

    /// Returns the first opening of text that has already been checked.
    pub fn first(mut self) -> Option<Opening> {
        let record = self.records.next()?.ok()?;
        let game = record.opening(self.configuration, self.plies).ok()?;
        let tag = |name: &&str| {
            Some((name.to_string(), format!("{:.MAX_TAG_CHARS$}", record.tag(name)?)))
        };
        Some(Opening { tags: KEPT_TAGS.iter().filter_map(tag).collect(), ..Opening::of(&game) })
    }

    fn check(&mut self, record: &Record) -> Result<ScanEntry> {
        let name = self.configuration.name();
        if let Some(variant) = record.tag("Variant")
            && self.fitting_variant.as_deref() != Some(&variant)
        {
            if !self.suits(&variant, record) {
                return Err(BadOpening::Variant(variant.into()).at(record.line(), name));
            }
            self.fitting_variant = Some(variant.into_owned());
        }
        let game = record.opening(self.configuration, self.plies).map_err(|error| {
            let line = error.line();
            BadOpening::Pgn(error).at(line, name)
        })?;
        let unusable = Unusable::of(&game);
        Ok(ScanEntry { line: record.line(), offset: record.offset(), unusable })
    }

    /// Returns whether a game with this `Variant` tag may be used. Openings of chess and Chess960
    /// serve any configuration in which they are legal; other openings serve only their own
    /// variant.
    fn suits(&self, variant: &str, record: &Record) -> bool {
        let own = self.configuration.rules_name();
        [self.configuration.name(), own].iter().any(|n| n.eq_ignore_ascii_case(variant))
            || record.configuration().is_ok_and(|stated| {
                [own, Variant::Chess.name(), Variant::Chess960.name()]
                    .contains(&stated.rules_name())
            })
    }
}

impl<R: Read> Iterator for OpeningReader<'_, R> {
    type Item = Result<ScanEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.records.next()? {
            Ok(record) => self.check(&record),
            Err(error) => Err(BookError::at(error.line(), BookCause::Pgn(error))),
        })
    }
}
