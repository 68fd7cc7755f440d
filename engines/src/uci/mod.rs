//! The UCI protocol, with Rookery's additions for other boards and more seats.

mod error;
mod go;
mod options;
mod output;
mod position;
mod search_thread;

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::{Bot, player::Player};
use error::CommandError;
use go::Go;
use options::Options;
use output::{NO_MOVE, Output, final_reply};
use position::CurrentPosition;
use search_thread::SearchThread;

/// Enough for a `Values` option that covers many large boards, and for any `position` command.
const MAX_LINE_BYTES: usize = 16 << 20;
/// A search this short is over before `stop` could matter. It runs without a thread and reports no
/// progress, because on a busy machine each wake-up can cost more than a small increment.
const BRIEF_SEARCH: Duration = Duration::from_millis(30);
const BRIEF_NODES: u64 = 10_000;

/// Whether a bot's options may name files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// The option `Values` may name a file or folder.
    Allowed,
    /// No option may name a file, because the options come from another user or machine.
    Refused,
}

/// Plays as `bot`, speaking UCI until `quit` or the end of `input`.
///
/// Every `go` gets a `bestmove`: `quit` cuts a search short, while the end of input lets one with
/// a limit finish. A bad command gets an `info string`.
///
/// # Errors
/// Reading, writing or starting a thread failed.
pub fn serve(
    bot: Bot,
    files: FileAccess,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let mut session = Session {
        bot,
        output: Output::new(output),
        options: Options::new(bot, files),
        current: CurrentPosition::Start,
        player: Some(Player::new(bot)),
        search: None,
        bounded: true,
        held: None,
    };
    let served = session.run(input);
    served.and(session.finish_search(true))
}

struct Session {
    bot: Bot,
    output: Output,
    options: Options,
    current: CurrentPosition,
    /// `None` while the search thread has the player.
    player: Option<Player>,
    search: Option<SearchThread>,
    /// Whether the last search ends without `stop`.
    bounded: bool,
    /// The reply to `go infinite`, which is held back until `stop`.
    held: Option<String>,
}

impl Session {
    fn run(&mut self, mut input: impl BufRead) -> io::Result<()> {
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            if input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
                return self.finish_search(false);
            }
            if bytes.len() == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                self.output.report(&CommandError::TooLong(MAX_LINE_BYTES))?;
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
            self.handle(command, rest.trim_start())?;
        }
    }

    fn handle(&mut self, command: &str, rest: &str) -> io::Result<()> {
        if matches!(command, "ucinewgame" | "setoption" | "position" | "go") {
            self.finish_search(false)?;
        }
        let understood = match command {
            "uci" => return self.output.send(&options::handshake(self.bot)),
            "isready" => return self.prepare().and(self.output.send("readyok\n")),
            "stop" | "ponderhit" => return self.finish_search(true),
            "go" => return self.go(rest),
            "position" => self.current.set(&self.options, rest),
            "setoption" => self.set_option(rest),
            "ucinewgame" => {
                self.current = CurrentPosition::Start;
                self.player.iter_mut().for_each(Player::clear);
                Ok(())
            }
            "" | "debug" | "register" => Ok(()),
            _ => Err(CommandError::Unknown(command.to_owned())),
        };
        understood.or_else(|error| self.output.report(&error))
    }

    fn set_option(&mut self, text: &str) -> Result<(), CommandError> {
        let Some(player) = &mut self.player else { return Ok(()) };
        if self.options.set(player, text)? {
            self.current = CurrentPosition::Start;
        }
        Ok(())
    }

    /// Builds the evaluator for the selected board, ideally on `isready`, before the clock runs.
    fn prepare(&mut self) -> io::Result<()> {
        let (Some(player), Ok(board)) = (&mut self.player, self.options.configuration()) else {
            return Ok(());
        };
        player.prepare(&board).or_else(|error| self.output.report(&error.into()))
    }

    fn go(&mut self, text: &str) -> io::Result<()> {
        let started = Instant::now();
        self.prepare()?;
        let history = match self.current.history(&self.options) {
            Ok(history) => history,
            Err(error) => return self.output.report(&error).and(self.output.send(NO_MOVE)),
        };
        let go = Go::parse(text, history.position(), self.options.seed, started);
        go.error.iter().try_for_each(|error| self.output.report(error))?;
        let Some(task) = go.task else { return self.reply(NO_MOVE.to_owned(), go.infinite) };
        let mut player = self.player.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let is_brief = task.budget.hard <= BRIEF_SEARCH || task.nodes <= BRIEF_NODES;
        if self.bot.searches() && !is_brief {
            let output = self.output.clone();
            self.search =
                Some(SearchThread::start(history.clone(), task, player, output, go.infinite)?);
            self.bounded = go.bounded;
            return Ok(());
        }
        let result = player.think(history, &task, &AtomicBool::new(false), |_| {});
        self.player = Some(player);
        let reply = final_reply(&result, history.seats_in());
        self.reply(reply, go.infinite)
    }

    fn reply(&mut self, reply: String, held: bool) -> io::Result<()> {
        if held {
            self.held = Some(reply);
            return Ok(());
        }
        self.output.send(&reply)
    }

    /// Waits for the search and sends any held reply. Stops it if `interrupted` or unlimited.
    fn finish_search(&mut self, interrupted: bool) -> io::Result<()> {
        if let Some(search) = self.search.take() {
            let (player, held) = search.finish(interrupted || !self.bounded)?;
            (self.player, self.held) = (Some(player), held);
        }
        self.held.take().map_or(Ok(()), |reply| self.output.send(&reply))
    }
}

/// Returns the text before and after the first occurrence of `word` as a whole word.
fn split_at_word<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let is_gap = |c: Option<char>| c.is_none_or(char::is_whitespace);
    text.match_indices(word)
        .map(|(at, _)| (&text[..at], &text[at + word.len()..]))
        .find(|(before, after)| is_gap(before.chars().next_back()) && is_gap(after.chars().next()))
}
