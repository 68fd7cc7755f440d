//! The kinds of work that an arbiter schedules.

/// What a stored tournament is for. The kind decides where the tournament is listed, what its games
/// count towards, and what happens when a worker fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkKind {
    /// An organiser's or an admin's tournament. Only this kind and an import count towards overall ratings.
    Official,
    /// An author's own match. The author chose its terms, so it must not move a rival's rating.
    Private,
    /// One stage of a test of a change to an engine. Its builds are never rated.
    TestStage,
    /// A tune or a datagen, in which one engine plays itself. Nothing is rated.
    SelfPlay,
    /// Built-in bots trying a board out. The games count only towards that board's figures.
    Survey,
    /// The few games that a submitted bot must pass.
    Admission,
    /// One game in which people play.
    GameWithPeople,
    /// Games from a PGN file. It has no engines, boards or schedule.
    Import,
}

impl WorkKind {
    pub const ALL: [Self; 8] = [
        Self::Official,
        Self::Private,
        Self::TestStage,
        Self::SelfPlay,
        Self::Survey,
        Self::Admission,
        Self::GameWithPeople,
        Self::Import,
    ];

    /// The kind's name in the store.
    pub fn word(self) -> &'static str {
        match self {
            Self::Official => "official",
            Self::Private => "private",
            Self::TestStage => "test",
            Self::SelfPlay => "self-play",
            Self::Survey => "survey",
            Self::Admission => "admission",
            Self::GameWithPeople => "play",
            Self::Import => "import",
        }
    }
}
