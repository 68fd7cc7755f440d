//! The words for the API's states and verdicts, and which of them end a wait.

use crate::v1;

impl v1::State {
    /// The word that JSON, tables and the store use for it.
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

    /// Whether someone who waits for the tournament should stop waiting.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Cancelled | Self::Failed)
    }
}

impl v1::Fairness {
    /// The word that JSON and tables use for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified | Self::Undecided => "undecided",
            Self::Fair => "fair",
            Self::Skewed => "skewed",
        }
    }
}

impl v1::EngineVersion {
    /// As in `mine@3`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// Whether it is rejected, or is admitted and no ladder has yet to answer it.
    pub fn is_settled(&self) -> bool {
        let is_asking = self.ladders.iter().any(|entry| entry.state() == v1::EntryState::Asked);
        match self.admission() {
            v1::Admission::Admitted => !is_asking,
            admission => admission == v1::Admission::Rejected,
        }
    }
}

impl v1::Admission {
    /// The word that JSON, tables and the store use for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified | Self::Pending => "pending",
            Self::Admitted => "admitted",
            Self::Rejected => "rejected",
        }
    }
}

impl v1::EntryState {
    /// The word that JSON and tables use for it.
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
    /// The words that JSON and tables use for it.
    pub fn word(self) -> &'static str {
        match self {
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
    /// The word that JSON and tables use for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::H0 => "H0",
            Self::H1 => "H1",
            Self::Continue | Self::Unspecified => "continue",
        }
    }
}
