//! Tests of the bots, which are spoken to over pipes as a runner would.
#![cfg(test)]

mod play;
mod protocol;
mod strength;
mod training;

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write, pipe};
use std::thread;

use rookery_engines::{Bot, FileAccess, serve};
use rookery_rules::{Configuration, Game, Variant};

struct Engine {
    input: PipeWriter,
    output: BufReader<PipeReader>,
}

impl Engine {
    fn new(bot: Bot) -> Self {
        let ((commands, input), (output, replies)) = (pipe().unwrap(), pipe().unwrap());
        thread::spawn(move || serve(bot, FileAccess::Allowed, BufReader::new(commands), replies));
        Self { input, output: BufReader::new(output) }
    }

    fn playing(bot: Bot, configuration: &Configuration, seed: u64) -> Self {
        let mut engine = Self::new(bot);
        if Configuration::builtin(configuration.rules_name()).is_none() {
            engine.send(&format!("setoption name Board value {}", configuration.to_json()));
        }
        engine.send(&format!("setoption name UCI_Variant value {}", configuration.rules_name()));
        engine.send(&format!("setoption name Seed value {seed}"));
        engine
    }

    fn send(&mut self, lines: &str) {
        self.input.write_all(format!("{lines}\n").as_bytes()).unwrap();
    }

    /// Sends lines, and reads up to the reply that starts with `last`.
    fn ask(&mut self, lines: &str, last: &str) -> Vec<String> {
        self.send(lines);
        let mut replies = Vec::new();
        for reply in (&mut self.output).lines() {
            replies.push(reply.unwrap());
            if replies[replies.len() - 1].starts_with(last) {
                return replies;
            }
        }
        panic!("no {last} after {replies:?}");
    }

    fn best_move(&mut self, lines: &str) -> String {
        let mut replies = self.ask(lines, "bestmove");
        assert!(!replies.iter().any(|line| line.starts_with("info string")), "{replies:?}");
        replies.pop().unwrap().replace("bestmove ", "")
    }
}

fn builtin(name: &str) -> Configuration {
    Configuration::builtin(name).unwrap()
}

/// Plays a game out, with an engine for each team.
fn play_out(mut game: Game, engines: &mut [Engine], go: &str) -> Game {
    let mut position = format!("position fen {} moves", game.start().fen());
    while game.outcome().is_none() {
        let team = game.position().configuration().team_of(game.turn());
        let mv = engines[team].best_move(&format!("{position}\n{go}"));
        game.play(mv.parse().unwrap()).unwrap();
        position = format!("{position} {mv}");
    }
    game
}

/// Returns the built-in configurations that have trained values, or else those that have none.
fn names(is_trained: bool) -> impl Iterator<Item = &'static str> {
    Configuration::builtin_names()
        .filter(move |name| (builtin(name).variant() != Variant::Fairy) == is_trained)
}
