//! Tournaments of `alphabeta` against itself, which surveys, board searches and training are made of.

use rookery_arbiter::{TooManyGames, games_by_board};
use rookery_engines::{Bot, Values};
use rookery_files::OpeningSource;
use rookery_rules::Configuration;
use rookery_tournament::{
    Adjudication, BoardSettings, Conditions, Engine, EngineSettings, Openings, Program,
    TimeControl, Tournament,
};

use crate::LabError;

/// Twice the game length at which the playability score begins to fall.
const MAX_MOVES_PER_SEAT: u32 = 200;

/// The settings of a self-play tournament. Each move has a node limit instead of a clock, so games
/// are the same on any machine.
pub(crate) struct SelfPlay<'a> {
    pub name: String,
    pub seed: u64,
    /// The two entries' nodes for each move, the greater first.
    pub nodes: [u64; 2],
    pub random_moves_per_seat: u32,
    pub values: &'a str,
}

impl SelfPlay<'_> {
    /// Returns a tournament with at least the given number of games on each board, in whole rounds.
    pub fn on(self, boards: Vec<(Configuration, u32)>) -> Result<Tournament, TooManyGames> {
        let engine = |name: &str, nodes| Engine {
            settings: EngineSettings {
                time_control: Some(TimeControl::of_nodes(nodes)),
                options: vec![
                    ("Seed".to_owned(), (self.seed % (1 << 31)).to_string()),
                    (Values::OPTION.to_owned(), self.values.to_owned()),
                ],
                ..EngineSettings::default()
            },
            ..Engine::new(name.to_owned(), Program::Builtin(crate::builtin(Bot::AlphaBeta)))
        };
        let engines = vec![engine("deeper", self.nodes[0]), engine("shallower", self.nodes[1])];
        let board = |configuration: Configuration| {
            let plies = self.random_moves_per_seat * configuration.seats() as u32;
            let time_control = TimeControl::of_nodes(self.nodes[0]);
            BoardSettings::new(configuration, 1, time_control, Openings::Random { plies })
        };
        let (boards, games): (_, Vec<_>) =
            boards.into_iter().map(|(configuration, games)| (board(configuration), games)).unzip();
        let adjudication =
            Adjudication { max_moves: Some(MAX_MOVES_PER_SEAT), ..Default::default() };
        let mut tournament = Tournament {
            seed: self.seed,
            conditions: Conditions { adjudication, ..Default::default() },
            ..Tournament::new(self.name, boards, engines)
        };
        let in_a_round = games_by_board(&tournament)?;
        for ((board, each), games) in tournament.boards.iter_mut().zip(in_a_round).zip(games) {
            board.rounds = u64::from(games).div_ceil(each) as u32;
        }
        Ok(tournament)
    }
}

/// Fails if random games on one of the boards are all over before the bots' first move.
pub(crate) fn check_openings(tournament: &Tournament) -> Result<(), LabError> {
    tournament.boards.iter().enumerate().try_for_each(|(index, board)| {
        let source = OpeningSource::of(tournament, index, &Default::default());
        source.map(drop).map_err(|_| LabError::GamesTooShort(board.configuration.name().into()))
    })
}
