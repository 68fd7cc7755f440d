//! The UCI protocol, with Rookery's additions for other boards and more seats.

mod error;
mod go;
mod options;
mod output;
mod position;
mod thinker;

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::Bot;
use crate::player::Player;
use error::BadCommand;
use go::Go;
use options::{Effect, Options};
use output::{Info, NO_MOVE, Output};
use position::Current;
use thinker::Thinker;

/// Room for the values of many large boards, and so for the `position` of the longest game.
const MAX_LINE_BYTES: usize = 16 << 20;
/// A search this short is over before `stop` could matter. It runs without a thread and reports no
/// progress, because on a busy machine each wake-up can cost more than a small increment.
const BRIEF_SEARCH: Duration = Duration::from_millis(30);
const BRIEF_NODES: u64 = 10_000;

/// Whether a bot's options may name files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    /// They may.
    Allowed,
    /// They may not, since whoever sets them is not this machine's user.
    Refused,
}

/// Plays as `bot`, speaking UCI until `quit` or the end of `input`.
///
/// Every `go` gets a `bestmove`: `quit` cuts a search short, while the end of input lets one with
/// a limit finish. A bad command gets an `info string`.
///
/// # Errors
/// Only if reading, writing or starting a thread fails.
pub fn serve(
    bot: Bot,
    files: Files,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let mut session = Session {
        bot,
        output: Output::new(output),
        options: Options::new(bot, files),
        current: Current::Start,
        player: Some(Player::new(bot)),
        thinker: None,
        bounded: true,
        held: None,
    };
    let served = session.run(input);
    served.and(session.conclude(true))
}

struct Session {
    bot: Bot,
    output: Output,
    options: Options,
    current: Current,
    /// The thinker has it while there is one.
    player: Option<Player>,
    thinker: Option<Thinker>,
    /// Whether the last search ends without `stop`.
    bounded: bool,
    /// The reply to `go infinite`, until `stop`.
    held: Option<String>,
}

impl Session {
    fn run(&mut self, mut input: impl BufRead) -> io::Result<()> {
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            if input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
                return self.conclude(false);
            }
            if bytes.len() == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                self.output.complain(&BadCommand::TooLong(MAX_LINE_BYTES))?;
                continue;
            }
            // Checking for UTF-8 is much faster than the lossy conversion, and lines are long.
            let line =
                str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let line = line.trim();
            let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            if command == "quit" {
                return Ok(());
            }
            self.obey(command, rest.trim_start())?;
        }
    }

    fn obey(&mut self, command: &str, rest: &str) -> io::Result<()> {
        if matches!(command, "ucinewgame" | "setoption" | "position" | "go") {
            self.conclude(false)?;
        }
        let understood = match command {
            "uci" => return self.output.send(&options::handshake(self.bot)),
            "isready" => return self.prepare().and(self.output.send("readyok\n")),
            "stop" | "ponderhit" => return self.conclude(true),
            "go" => return self.go(rest),
            "position" => self.current.set(&self.options, rest),
            "setoption" => self.set_option(rest),
            "ucinewgame" => {
                self.current = Current::Start;
                self.player.iter_mut().for_each(Player::forget);
                Ok(())
            }
            "" | "debug" | "register" => Ok(()),
            _ => Err(BadCommand::Unknown(command.to_owned())),
        };
        understood.or_else(|fault| self.output.complain(&fault))
    }

    fn set_option(&mut self, text: &str) -> Result<(), BadCommand> {
        let Some(player) = &mut self.player else { return Ok(()) };
        if let Effect::NewRules = self.options.set(player, text)? {
            self.current = Current::Start;
        }
        Ok(())
    }

    /// Has the bot get ready for its board, if it can before the clock runs.
    fn prepare(&mut self) -> io::Result<()> {
        match (&mut self.player, self.options.configuration()) {
            (Some(player), Ok(board)) => {
                player.prepare(&board).or_else(|fault| self.output.complain(&fault.into()))
            }
            _ => Ok(()),
        }
    }

    fn go(&mut self, text: &str) -> io::Result<()> {
        let started = Instant::now();
        self.prepare()?;
        let history = match self.current.history(&self.options) {
            Ok(history) => history,
            Err(fault) => return self.output.complain(&fault).and(self.output.send(NO_MOVE)),
        };
        let go = Go::parse(text, history.position(), self.options.seed, started);
        go.fault.iter().try_for_each(|fault| self.output.complain(fault))?;
        let Some(task) = go.task else { return self.reply(NO_MOVE.to_owned(), go.infinite) };
        let mut player = self.player.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let is_brief = task.budget.hard <= BRIEF_SEARCH || task.nodes <= BRIEF_NODES;
        if self.bot.searches() && !is_brief {
            let output = self.output.clone();
            self.thinker =
                Some(Thinker::start(history.clone(), task, player, output, go.infinite)?);
            self.bounded = go.bounded;
            return Ok(());
        }
        let finding = player.think((history, &task), &AtomicBool::new(false), |_| {});
        self.player = Some(player);
        let reply = Info(&finding, history.seats_in()).with_best_move();
        self.reply(reply, go.infinite)
    }

    fn reply(&mut self, reply: String, held: bool) -> io::Result<()> {
        if held {
            self.held = Some(reply);
            return Ok(());
        }
        self.output.send(&reply)
    }

    /// Sees the last `go` answered. A search with a limit runs on to it, unless `interrupted`.
    fn conclude(&mut self, interrupted: bool) -> io::Result<()> {
        if let Some(thinker) = self.thinker.take() {
            let conclusion = thinker.finish(interrupted || !self.bounded)?;
            (self.player, self.held) = (Some(conclusion.player), conclusion.held);
        }
        self.held.take().map_or(Ok(()), |reply| self.output.send(&reply))
    }
}

/// The text before and after the first place where `word` stands alone.
fn split_at_word<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let is_gap = |c: Option<char>| c.is_none_or(char::is_whitespace);
    text.match_indices(word)
        .map(|(at, _)| (&text[..at], &text[at + word.len()..]))
        .find(|(before, after)| is_gap(before.chars().next_back()) && is_gap(after.chars().next()))
}
