//! The words for the API's states and verdicts, and which of them end a wait.

use crate::v1;

impl v1::State {
    /// Returns the word that JSON, tables and the store use for the state.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified => "unknown",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Finished => "finished",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }

    /// Returns whether someone who waits for the tournament should stop waiting.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Cancelled | Self::Failed)
    }
}

impl v1::Fairness {
    /// Returns the word that JSON and tables use for the verdict.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified | Self::Undecided => "undecided",
            Self::Fair => "fair",
            Self::Skewed => "skewed",
        }
    }
}

impl v1::EngineVersion {
    /// Returns the name and version, as in `mine@3`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// Returns whether the version is rejected, or is admitted with no request to a ladder pending.
    pub fn is_settled(&self) -> bool {
        let is_asking = self.ladders.iter().any(|entry| entry.state() == v1::EntryState::Asked);
        match self.admission() {
            v1::Admission::Admitted => !is_asking,
            admission => admission == v1::Admission::Rejected,
        }
    }
}

impl v1::Admission {
    /// Returns the word that JSON, tables and the store use for the admission.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified | Self::Pending => "pending",
            Self::Admitted => "admitted",
            Self::Rejected => "rejected",
        }
    }
}

impl v1::EntryState {
    /// Returns the word that JSON and tables use for the state.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified | Self::Asked => "asked",
            Self::Entered => "entered",
            Self::Retired => "retired",
            Self::Refused => "refused",
        }
    }
}

impl v1::TieBreakRule {
    /// Returns the words that JSON and tables use for the rule.
    pub fn word(self) -> &'static str {
        match self {
            Self::DirectEncounter => "direct encounter",
            Self::SonnebornBerger => "Sonneborn-Berger",
            Self::Buchholz => "Buchholz",
            Self::Wins => "wins",
            Self::Elo => "Elo",
            Self::ExtraGames => "extra games",
            Self::Seeding | Self::Unspecified => "seeding",
        }
    }
}

impl std::fmt::Display for v1::TieBreak {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "behind {} by {}", self.winner, self.rule().word())
    }
}

impl v1::Verdict {
    /// Returns the word that JSON and tables use for the verdict.
    pub fn word(self) -> &'static str {
        match self {
            Self::H0 => "H0",
            Self::H1 => "H1",
            Self::Continue | Self::Unspecified => "continue",
        }
    }
}

impl v1::TestVerdict {
    /// Returns the word that JSON and tables use for the verdict.
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Undecided | Self::Unspecified => "undecided",
        }
    }
}

impl v1::TestStatus {
    /// The stages that have started, each with its tournament's status.
    pub fn started_stages(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&v1::TestStage, &v1::TournamentStatus)> {
        self.stages.iter().filter_map(|stage| Some((stage, stage.status.as_ref()?)))
    }

    /// Dev's revision, and then base's.
    pub fn revisions(&self) -> [v1::Revision; 2] {
        let change = self.change.clone().unwrap_or_default();
        [change.dev, change.base].map(Option::unwrap_or_default)
    }
}
