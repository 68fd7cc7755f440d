//! A tournament's format, to and from its message.

use rookery_tournament::{Format, SequentialTest, SprtModel};

use crate::v1::{self, format::Kind};

impl From<Format> for v1::Format {
    fn from(format: Format) -> Self {
        let kind = match format {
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

impl From<SequentialTest> for v1::SequentialTest {
    fn from(SequentialTest { elo0, elo1, alpha, beta, model, by_games }: SequentialTest) -> Self {
        let (logistic, bayesian) = (model == SprtModel::Logistic, model == SprtModel::Bayesian);
        Self { elo0, elo1, alpha, beta, logistic, bayesian, by_games }
    }
}

impl From<v1::SequentialTest> for SequentialTest {
    fn from(message: v1::SequentialTest) -> Self {
        let v1::SequentialTest { elo0, elo1, alpha, beta, logistic, bayesian, by_games } = message;
        let model = match (bayesian, logistic) {
            (true, _) => SprtModel::Bayesian,
            (false, true) => SprtModel::Logistic,
            (false, false) => SprtModel::Normalized,
        };
        Self { elo0, elo1, alpha, beta, model, by_games }
    }
}
