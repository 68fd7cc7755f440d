//! A tournament's format, to and from its message.

use rookery_tournament::{DataFormat, Datagen, Format, SequentialTest, SprtModel, Tune};

use crate::v1::{self, format::Kind};

impl From<&Format> for v1::Format {
    fn from(format: &Format) -> Self {
        let kind = match *format {
            Format::Tune(ref tune) => Some(Kind::Tune(v1::Tune {
                parameters: tune.parameters.iter().map(Into::into).collect(),
                method: v1::TuneMethod::from(tune.method).into(),
                games: tune.games,
                check: Some(tune.check.into()),
                check_games: tune.check_games,
            })),
            Format::Datagen(ref datagen) => Some(Kind::Datagen(datagen.as_ref().into())),
            Format::RoundRobin => None,
            Format::Ladder { target_error, max_games, threads, memory_mb } => {
                Some(Kind::Ladder(v1::Ladder { target_error, max_games, threads, memory_mb }))
            }
            Format::Swiss => Some(Kind::Swiss(v1::Swiss {})),
            Format::Knockout { tiebreak_rounds } => {
                Some(Kind::Knockout(v1::Knockout { tiebreak_rounds }))
            }
            Format::Adaptive { target_error, max_games } => {
                Some(Kind::Adaptive(v1::Adaptive { target_error, max_games }))
            }
        };
        Self { kind }
    }
}

impl From<v1::Format> for Format {
    fn from(message: v1::Format) -> Self {
        match message.kind {
            None => Self::RoundRobin,
            Some(Kind::Tune(tune)) => Self::Tune(Box::new(Tune {
                method: tune.method().known().unwrap_or_default(),
                parameters: tune.parameters.into_iter().map(Into::into).collect(),
                games: tune.games,
                check: tune.check.unwrap_or_default().into(),
                check_games: tune.check_games,
            })),
            Some(Kind::Datagen(datagen)) => Self::Datagen(Box::new(Datagen {
                positions: datagen.positions,
                format: datagen.data_format(),
                commit: datagen.commit,
            })),
            Some(Kind::Ladder(v1::Ladder { target_error, max_games, threads, memory_mb })) => {
                Self::Ladder {
                    target_error,
                    max_games,
                    threads: if threads == 0 { Self::ladder_threads() } else { threads },
                    memory_mb: if memory_mb == 0 { Self::ladder_memory_mb() } else { memory_mb },
                }
            }
            Some(Kind::Swiss(v1::Swiss {})) => Self::Swiss,
            Some(Kind::Knockout(v1::Knockout { tiebreak_rounds })) => {
                Self::Knockout { tiebreak_rounds }
            }
            Some(Kind::Adaptive(v1::Adaptive { target_error, max_games })) => {
                Self::Adaptive { target_error, max_games }
            }
        }
    }
}

impl From<&Datagen> for v1::Datagen {
    fn from(datagen: &Datagen) -> Self {
        let format = v1::DataFormat::from(datagen.format).into();
        Self { positions: datagen.positions, format, commit: datagen.commit.clone() }
    }
}

impl v1::Datagen {
    pub fn data_format(&self) -> DataFormat {
        self.format().known().unwrap_or_default()
    }
}

impl v1::DatagenStatus {
    pub fn data_format(&self) -> DataFormat {
        self.settings.as_ref().map(v1::Datagen::data_format).unwrap_or_default()
    }

    pub fn positions_wanted(&self) -> u64 {
        self.settings.as_ref().map_or(0, |settings| settings.positions)
    }
}

impl From<SequentialTest> for v1::SequentialTest {
    fn from(
        SequentialTest { elo0, elo1, alpha, beta, model, by_games, allows_for_overshoot }: SequentialTest,
    ) -> Self {
        let (logistic, bayesian) = (model == SprtModel::Logistic, model == SprtModel::Bayesian);
        Self { elo0, elo1, alpha, beta, logistic, bayesian, by_games, allows_for_overshoot }
    }
}

impl From<v1::SequentialTest> for SequentialTest {
    fn from(message: v1::SequentialTest) -> Self {
        let v1::SequentialTest {
            elo0,
            elo1,
            alpha,
            beta,
            logistic,
            bayesian,
            by_games,
            allows_for_overshoot,
        } = message;
        let model = match (bayesian, logistic) {
            (true, _) => SprtModel::Bayesian,
            (false, true) => SprtModel::Logistic,
            (false, false) => SprtModel::Normalized,
        };
        Self { elo0, elo1, alpha, beta, model, by_games, allows_for_overshoot }
    }
}
