//! The keys of an event: `tie_breaks`, `rated`, a knockout's final, and `[[stages]]`.

use rookery_tournament::{Event, Format, InvalidEvent, InvalidTournament, NextStage, TimeControl};
use toml::Spanned;

use super::Loader;
use crate::choices::{FORMATS, FormatName, TIE_BREAKS};
use crate::error::Result;
use crate::syntax::{KnockoutTable, StageTable, TournamentFile};

impl Loader<'_> {
    /// `name` is the tournament's.
    pub(super) fn event(&self, file: &TournamentFile, name: &str) -> Result<Event> {
        let rule = |word: &Spanned<String>| {
            self.toml.choose("tie_breaks", &Some(word.clone()), &TIE_BREAKS).transpose()
        };
        let (final_rounds, tiebreak_time_control) =
            self.knockout_extras(file.knockout.as_ref().map(Spanned::get_ref))?;
        Ok(Event {
            true_rounds: true,
            broadcast: !matches!(
                self.format,
                FormatName::Tune | FormatName::Datagen | FormatName::Sprt
            ),
            tie_breaks: file
                .tie_breaks
                .as_ref()
                .map(|words| words.iter().filter_map(rule).collect())
                .transpose()?,
            final_rounds,
            tiebreak_time_control,
            next_stages: (2..)
                .zip(&file.stages)
                .map(|(number, table)| self.next_stage(table, name, number))
                .collect::<Result<_>>()?,
            rated: file.rated,
            ..Event::default()
        })
    }

    fn knockout_extras(
        &self,
        table: Option<&KnockoutTable>,
    ) -> Result<(Option<u32>, Option<TimeControl>)> {
        let control = table
            .and_then(|it| it.tiebreak_time_control.as_ref())
            .map(|text| self.time_control(text));
        Ok((table.and_then(|it| it.final_rounds), control.transpose()?))
    }

    fn next_stage(
        &self,
        table: &Spanned<StageTable>,
        event: &str,
        number: usize,
    ) -> Result<NextStage> {
        let StageTable { name, top, format, rounds, time_control, knockout } = table.get_ref();
        let refused = |cause: InvalidEvent| self.toml.error(table, InvalidTournament::from(cause));
        let tiebreak_rounds = knockout
            .as_ref()
            .and_then(|it| it.tiebreak_rounds)
            .unwrap_or(Format::DEFAULT_TIEBREAK_ROUNDS);
        let format = match self.toml.choose("format", format, &FORMATS)? {
            Some(FormatName::Knockout) => Format::Knockout { tiebreak_rounds },
            _ if knockout.is_some() => return Err(refused(InvalidEvent::Knockout)),
            None | Some(FormatName::RoundRobin) => Format::RoundRobin,
            Some(FormatName::Swiss) => Format::Swiss,
            Some(_) => return Err(refused(InvalidEvent::StageFormat)),
        };
        let (final_rounds, tiebreak_time_control) = self.knockout_extras(knockout.as_ref())?;
        Ok(NextStage {
            name: NextStage::name_in(
                event,
                name.clone().unwrap_or(format!("stage {number}")).trim(),
            )
            .map_err(refused)?,
            top: *top,
            format,
            rounds: rounds.unwrap_or(1),
            time_control: time_control.as_ref().map(|text| self.time_control(text)).transpose()?,
            final_rounds,
            tiebreak_time_control,
        })
    }
}
