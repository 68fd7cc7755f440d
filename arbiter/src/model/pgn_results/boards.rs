//! Numbering the boards that PGN games were played on. Each board gets its own seat advantages.

use foldhash::HashMap;
use rookery_rules::pgn::{Record, variant_name};
use rookery_rules::{BoardError, Configuration};
use rookery_stats::TeamLayout;

#[derive(Default)]
pub struct BoardIndex {
    /// For each board, the seats of each team, counted from 0.
    teams: Vec<Vec<Vec<usize>>>,
    by_tag: HashMap<String, usize>,
    by_identity: HashMap<String, usize>,
}

impl BoardIndex {
    /// Returns the number of the game's board, and the seats of each of the board's teams.
    pub fn of(&mut self, game: &Record) -> Result<(usize, &[Vec<usize>]), BoardError> {
        let board = game.tag("OtherChessBoard");
        let is_board = board.is_some();
        let tag = board.or_else(|| game.tag("Variant")).unwrap_or("chess".into());
        let board = match self.by_tag.get(&*tag) {
            Some(&board) => board,
            None => self.add(&tag, is_board)?,
        };
        Ok((board, &self.teams[board]))
    }

    fn add(&mut self, tag: &str, is_board: bool) -> Result<usize, BoardError> {
        let (identity, teams) = if is_board {
            let board = Configuration::from_json(tag)?;
            let teams = board.teams().iter();
            let seats = teams.map(|team| team.iter().map(|seat| seat.index()).collect());
            (board.to_json(), seats.collect())
        } else {
            (variant_name(tag), vec![vec![0], vec![1]])
        };
        let board = *self.by_identity.entry(identity).or_insert_with(|| {
            self.teams.push(teams);
            self.teams.len() - 1
        });
        self.by_tag.insert(tag.to_owned(), board);
        Ok(board)
    }

    pub fn layouts(&self) -> Vec<TeamLayout> {
        let sizes = |teams: &Vec<Vec<usize>>| teams.iter().map(Vec::len).collect();
        self.teams.iter().map(|teams| TeamLayout { team_sizes: sizes(teams) }).collect()
    }
}
