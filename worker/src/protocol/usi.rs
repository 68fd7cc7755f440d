//! The Universal Shogi Interface. It is UCI with other words, so this driver wraps the UCI driver and
//! translates each line.

use std::path::Path;

use rookery_rules::{Configuration, Move, Outcome, Seat, Termination, usi};
use rookery_tournament::{Engine, EngineId};

use super::{
    DeclaredOptions, MismatchCause, OptionError, OptionValues, ProtocolDriver, Response,
    ThreadsProblem, Turn, Uci,
};

const SHOGI_START: &str = "sfen lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1";
/// The options that UCI's driver sets itself, each with its name in USI.
const RENAMED: [(&str, &str); 2] = [("UCI_Variant", "USI_Variant"), ("Ponder", "USI_Ponder")];
/// The options that an engine has without declaring them.
const IMPLIED: [(&str, &str); 3] = [
    ("USI_Hash", "spin default 16 min 1 max 1048576"),
    ("Ponder", "check default false"),
    ("UCI_Variant", "combo default shogi var shogi"),
];

pub(crate) struct Usi {
    uci: Uci,
    /// The current game's configuration, and the engine's seat.
    game: Option<(Configuration, Seat)>,
    /// Whether `usinewgame` is still to be sent, which must follow `readyok`.
    is_new_game: bool,
    /// The options that the engine declares under their names in UCI, as old Fairy-Stockfish does.
    not_renamed: Vec<&'static str>,
    commands: Vec<u8>,
}

impl Usi {
    pub fn new(engine: &Engine) -> Self {
        Self {
            uci: Uci::new(engine),
            game: None,
            is_new_game: false,
            not_renamed: Vec::new(),
            commands: Vec::new(),
        }
    }

    /// Returns the lines that `request` writes for UCI, in the words of USI.
    fn translate(&mut self, request: impl FnOnce(&mut Uci) -> &[u8]) -> &[u8] {
        let lines = String::from_utf8_lossy(request(&mut self.uci)).into_owned();
        self.commands.clear();
        for line in lines.lines() {
            let words = Vec::from_iter(line.split(' '));
            let line = match words[..] {
                ["uci"] => "usi".to_owned(),
                ["ucinewgame"] => continue,
                ["position", "fen", ref rest @ ..] => self.position(rest),
                ["go", ref limits @ ..] => self.go(limits),
                ["setoption", "name", name, ..] if !self.not_renamed.contains(&name) => {
                    match RENAMED.iter().find(|(uci, _)| *uci == name) {
                        Some((uci, usi)) => line.replacen(uci, usi, 1),
                        None => line.to_owned(),
                    }
                }
                _ => line.to_owned(),
            };
            self.commands.extend(line.bytes().chain([b'\n']));
        }
        &self.commands
    }

    fn position(&mut self, words: &[&str]) -> String {
        let (fields, moves) =
            words.split_at(words.iter().position(|&word| word == "moves").unwrap_or(words.len()));
        let start = format!("sfen {}", usi::write_sfen(fields).unwrap_or_default());
        let start = if start == SHOGI_START { "startpos" } else { &start };
        let greeting = if std::mem::take(&mut self.is_new_game) { "usinewgame\n" } else { "" };
        format!(
            "{greeting}position {start}{}",
            String::from_iter(moves.iter().map(|word| format!(" {}", self.word_to_usi(word))))
        )
    }

    fn go(&self, limits: &[&str]) -> String {
        let has_clock = limits.contains(&"wtime") || limits.contains(&"btime");
        let (mut words, mut line) = (limits.iter().copied(), "go".to_owned());
        while let Some(word) = words.next() {
            line += " ";
            line += &match word {
                "wtime" | "winc" => word.replacen('w', "b", 1),
                "btime" | "binc" => word.replacen('b', "w", 1),
                "movetime" if has_clock => "byoyomi".to_owned(),
                "movetime" => "btime 0 wtime 0 byoyomi".to_owned(),
                // USI has no such limit.
                "movestogo" => {
                    words.next();
                    line.pop();
                    continue;
                }
                _ => self.word_to_usi(word),
            };
        }
        line
    }

    /// Returns a word as the engine must get it, which differs only for a move.
    fn word_to_usi(&self, word: &str) -> String {
        let played = word.parse().ok().zip(self.game.as_ref());
        played
            .map_or_else(|| word.to_owned(), |(played, (board, _))| usi::write_move(played, board))
    }

    /// Rewrites a line of a search: its moves, and its distance to mate, which USI counts in plies.
    fn search_line_to_uci(&self, words: &[&str]) -> String {
        let rewrite = |(at, &word): (usize, &&str)| match word.parse::<i32>() {
            Ok(plies) if at > 0 && words[at - 1] == "mate" => (plies / 2 + plies % 2).to_string(),
            _ => self
                .game
                .as_ref()
                .and_then(|(board, _)| usi::read_move(word, board))
                .unwrap_or_else(|| word.to_owned()),
        };
        Vec::from_iter(words.iter().enumerate().map(rewrite)).join(" ")
    }
}

impl ProtocolDriver for Usi {
    fn greet(&mut self) -> &[u8] {
        self.translate(Uci::greet)
    }

    fn set_options(&mut self, options: &OptionValues, errors: &mut Vec<OptionError>) -> &[u8] {
        self.translate(|uci| uci.set_options(options, errors))
    }

    fn options(&mut self) -> &mut DeclaredOptions {
        self.uci.options()
    }

    fn threads_problem(&self) -> Option<ThreadsProblem> {
        self.uci.threads_problem()
    }

    fn mismatch(&self, configuration: &Configuration) -> Option<MismatchCause> {
        let fits = configuration.has_promoted_kinds() && configuration.seats() == 2;
        (!fits || self.uci.mismatch(configuration).is_some()).then_some(MismatchCause::UsiGame)
    }

    fn overridden_option(&self, configuration: &Configuration) -> Option<String> {
        self.uci.overridden_option(configuration)
    }

    fn id(&self) -> EngineId {
        self.uci.id()
    }

    fn ping(&mut self) -> &[u8] {
        self.translate(Uci::ping)
    }

    fn rules_to_load(&self, configuration: &Configuration) -> Option<String> {
        self.uci.rules_to_load(configuration)
    }

    fn new_game(&mut self, turn: &Turn, rules_file: Option<&Path>) -> &[u8] {
        (self.game, self.is_new_game) =
            (Some((turn.game.start().configuration().clone(), turn.seat)), true);
        self.translate(|uci| uci.new_game(turn, rules_file))
    }

    fn request(&mut self, turn: &Turn) -> &[u8] {
        self.translate(|uci| uci.request(turn))
    }

    fn ponder(&mut self, turn: &Turn) -> &[u8] {
        self.translate(|uci| uci.ponder(turn))
    }

    fn interrupt(&mut self, played: Option<Move>) -> &[u8] {
        self.uci.interrupt(played)
    }

    fn game_over(&mut self, outcome: Option<&Outcome>) -> &[u8] {
        let Some((_, seat)) = self.game.as_ref().filter(|_| !self.is_new_game) else { return &[] };
        match outcome.map(|outcome| &outcome.places[..]) {
            None | Some([1, 1]) => b"gameover draw\n",
            Some(places) if places[seat.index()] == 1 => b"gameover win\n",
            Some(_) => b"gameover lose\n",
        }
    }

    fn handle_line(&mut self, line: &[u8]) -> Option<Response> {
        let text = String::from_utf8_lossy(line);
        let words = Vec::from_iter(text.split_whitespace());
        let line = match words[..] {
            ["usiok", ..] => {
                for (name, kind) in IMPLIED {
                    if self.uci.options().get(name).is_none() {
                        self.uci.handle_line(format!("option name {name} type {kind}").as_bytes());
                    }
                }
                "uciok".to_owned()
            }
            ["option", ..] => {
                let uci_names = RENAMED.map(|(uci, _)| uci).into_iter();
                self.not_renamed.extend(uci_names.filter(|uci| {
                    words.get(2) == Some(uci) && self.uci.options().get(uci).is_none()
                }));
                let renamed = RENAMED
                    .iter()
                    .fold(text.to_string(), |line, (uci, usi)| line.replacen(usi, uci, 1));
                renamed.replacen(" type filename", " type string", 1)
            }
            ["info" | "bestmove", ..] => self.search_line_to_uci(&words),
            _ => text.to_string(),
        };
        let forfeit = |reason, detail: &str| Response::Forfeit(reason, detail.to_owned());
        Some(match (self.uci.handle_line(line.as_bytes())?, &words[..]) {
            (Response::Choice(..), [_, "resign", ..]) => {
                forfeit(Termination::Resignation, "resigned")
            }
            (Response::Choice(..), [_, "win", ..]) => forfeit(
                Termination::IllegalMove,
                "declared a win by the entering-king rule, which is not played",
            ),
            (response, _) => response,
        })
    }

    fn take_reply(&mut self) -> Vec<u8> {
        self.uci.take_reply()
    }
}
