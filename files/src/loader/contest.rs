//! The `[contest]` table.

use rookery_tournament::{Contest, Format, InvalidContest, InvalidTournament};
use toml::{Spanned, Value};

use super::Loader;
use crate::choices::{FORMATS, FormatName};
use crate::{LoadCause, error::Result, syntax::ContestTable};

const DEFAULT_SWISS_ROUNDS: u32 = 7;

impl Loader<'_> {
    pub(super) fn contest(&self, table: &Spanned<ContestTable>) -> Result<Contest> {
        let ContestTable { opens, closes, join_code, uploads_per_day, r#final } = table.get_ref();
        let (final_format, usual_rounds) =
            match self.toml.choose("format", &r#final.format, &FORMATS)? {
                None | Some(FormatName::RoundRobin) => (Format::RoundRobin, 1),
                Some(FormatName::Swiss) => (Format::Swiss, DEFAULT_SWISS_ROUNDS),
                Some(FormatName::Knockout) => {
                    (Format::Knockout { tiebreak_rounds: Format::DEFAULT_TIEBREAK_ROUNDS }, 1)
                }
                Some(_) => {
                    return Err(self
                        .toml
                        .error(table, InvalidTournament::from(InvalidContest::FinalFormat)));
                }
            };
        Ok(Contest {
            opens_ms: opens.as_ref().map(|time| self.milliseconds(time)).transpose()?,
            closes_ms: self.milliseconds(closes)?,
            join_code: join_code.as_ref().map(|code| code.trim().to_owned()),
            uploads_per_day: uploads_per_day.unwrap_or(Contest::DEFAULT_UPLOADS_PER_DAY),
            final_format,
            final_rounds: r#final.rounds.unwrap_or(usual_rounds),
            has_ended: false,
        })
    }

    fn milliseconds(&self, time: &Spanned<Value>) -> Result<i64> {
        let text = match time.get_ref() {
            Value::String(text) => text.trim().to_owned(),
            Value::Datetime(time) => time.to_string(),
            other => other.to_string(),
        };
        let parsed = text.parse().map(jiff::Timestamp::as_millisecond);
        parsed.map_err(|_| self.toml.error(time, LoadCause::BadTime(text)))
    }
}
