//! XBoard's protocol: version 2, or version 1 with an engine that declares no features.

mod board;
mod edit;
mod features;
mod message;
mod thinking;
mod time_settings;

use std::{mem, path::Path, time::Duration};

use rookery_rules::{Configuration, Outcome, Seat, Termination};
use rookery_tournament::{Engine, EngineId, TimeControl};

use self::board::{Board, SetupMoves};
use self::features::Features;
pub(crate) use self::message::{Message, read as read_message};
use self::time_settings::TimeSettings;
use super::{MismatchCause, OptionError, OptionValues, ProtocolDriver, Response, SearchInfo, Turn};
use crate::text::one_line;

const WHITE: Seat = Seat::new(1).unwrap();
const BLACK: Seat = Seat::new(2).unwrap();

/// How long the specification lets an engine take to begin its features.
const FEATURES_GRACE: Duration = Duration::from_secs(2);
/// An engine that has printed nothing for this long after `protover` is sent `force`, a line at a time.
///
/// GNU Chess with `--xboard` starts up only once its main thread wins a lock from the thread that
/// waits for input, and each line gives it about one chance in six. An engine that is only slow
/// leaves the line unread, which shows that it is still to be waited for.
const SILENCE_BEFORE_NUDGES: Duration = Duration::from_millis(500);
const NUDGE_INTERVAL: Duration = Duration::from_millis(10);
/// After the last `force`, the engine has all of [`FEATURES_GRACE`] to begin its features.
const MAX_NUDGES: u32 = 100;
/// How long an engine with no `ping` gets to report errors, and to finish its last game's output.
const SETTLING_GRACE: Duration = Duration::from_millis(10);
/// Past this many bytes of `accepted` and `rejected`, no more are sent: they could fill the pipe.
const MAX_REPLY_BYTES: usize = 16 << 10;
const MAX_QUOTE_BYTES: usize = 120;

/// Appends a line to a `Vec<u8>`.
macro_rules! write_line {
    ($out:expr, $($line:tt)*) => {{
        // Writing to memory cannot fail.
        let _ = std::io::Write::write_fmt($out, format_args!("{}\n", format_args!($($line)*)));
    }};
}
use write_line;

/// The worker's side of the XBoard dialogue with one engine.
#[derive(Default)]
pub(crate) struct Xboard {
    pub features: Features,
    ponders: bool,
    phase: Phase,
    /// The number of the last `ping`.
    pings: u64,
    reply_bytes: usize,
    has_spoken: bool,
    nudges: u32,
    has_declared: bool,
    /// Whether the engine's first features came only after it was taken to speak version 1.
    has_declared_late: bool,
    side: Option<Side>,
    search_info: SearchInfo,
    commands: Vec<u8>,
    reply: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Launched,
    /// The engine has been sent `xboard`.
    Greeted,
    /// The engine has been sent `protover`.
    Declaring,
    /// The engine is carrying out commands.
    Busy,
    /// The engine is in force mode.
    Idle,
    Thinking,
    /// The engine has moved, and will answer its opponent's move without `go`.
    Waiting,
}

/// The engine's seat, board and time settings in the current game.
struct Side {
    seat: Seat,
    board: Board,
    time_settings: TimeSettings,
    /// The line in which the engine claimed a win or a draw, if it has not moved since.
    claim: Option<String>,
}

impl Xboard {
    pub fn new(engine: &Engine) -> Self {
        let mut xboard = Self { ponders: engine.settings.ponder, ..Self::default() };
        xboard.features.options.threads = engine.settings.threads;
        xboard
    }

    fn synchronise(&mut self) -> &[u8] {
        self.phase = Phase::Busy;
        if self.features.ping {
            ping(&mut self.pings, &mut self.commands);
        }
        &self.commands
    }

    fn ready(&mut self) -> Option<Response> {
        self.phase = Phase::Idle;
        Some(Response::Ready)
    }

    fn handle_features(&mut self, text: &str) -> Option<Response> {
        let is_first = !mem::replace(&mut self.has_declared, true);
        self.has_declared_late |= is_first && self.phase == Phase::Busy;
        let (was_declaring, mut verdicts) = (self.features.done == Some(false), Vec::new());
        let had_ping = self.features.ping;
        self.features.declare(text, &mut verdicts);
        self.reply_bytes = self.reply_bytes.saturating_add(verdicts.len());
        if self.reply_bytes <= MAX_REPLY_BYTES {
            self.reply.extend(verdicts);
        }
        // Silence no longer counts as ready, so the engine needs a `ping` to answer.
        let has_finished = was_declaring && self.features.done == Some(true);
        if self.phase == Phase::Busy && self.features.ping && (!had_ping || has_finished) {
            ping(&mut self.pings, &mut self.reply);
        }
        let is_done = self.phase == Phase::Declaring && self.features.done == Some(true);
        if is_done { self.ready() } else { None }
    }

    fn handle_in_game(&mut self, message: Message, line: &[u8]) -> Option<Response> {
        let (side, reply) = (self.side.as_mut()?, &mut self.reply);
        let is_thinking = self.phase == Phase::Thinking;
        let is_playing = is_thinking || self.phase == Phase::Waiting;
        match message {
            Message::Move(text) if is_thinking => {
                (self.phase, side.claim) = (Phase::Waiting, None);
                let chosen = side.board.play_engine_move(text);
                return Some(Response::Choice(chosen, mem::take(&mut self.search_info)));
            }
            Message::Resignation if is_playing => return resignation(line),
            Message::Claim(Some(winner)) if is_playing && winner != side.seat => {
                return resignation(line);
            }
            // Some engines play on after a claim. `pong` comes after the move, so it shows which.
            Message::Claim(_) if is_playing && side.claim.is_none() => {
                let claim = side.claim.insert(quote(line));
                if !self.features.ping {
                    return false_claim(claim);
                } else if is_thinking {
                    ping(&mut self.pings, reply);
                }
            }
            Message::Pong(number) if is_thinking && number.parse() == Ok(self.pings) => {
                return false_claim(side.claim.as_ref()?);
            }
            Message::Refusal(what)
                if side.board.was_sent(what) || ["setboard", "edit", "variant"].contains(&what) =>
            {
                let detail = format!("refused a legal move or position with {:?}", quote(line));
                return Some(Response::Forfeit(Termination::IllegalMove, detail));
            }
            Message::Refusal(command) if !is_playing => side.time_settings.rephrase(command, reply),
            Message::Other if is_thinking => _ = thinking::merge(&mut self.search_info, line),
            _ => {}
        }
        None
    }
}

impl ProtocolDriver for Xboard {
    fn greet(&mut self) -> &[u8] {
        // GNU Chess loses whatever comes in the same read as `xboard`.
        let (phase, line): (_, &[u8]) = match self.phase {
            Phase::Launched => (Phase::Greeted, b"xboard\n"),
            Phase::Greeted => (Phase::Declaring, b"protover 2\n"),
            Phase::Declaring if !self.has_spoken && self.nudges < MAX_NUDGES => {
                self.nudges += 1;
                (Phase::Declaring, b"force\n")
            }
            _ => (Phase::Idle, b""),
        };
        self.phase = phase;
        line
    }

    fn set_options(&mut self, options: &OptionValues, errors: &mut Vec<OptionError>) -> &[u8] {
        self.commands.clear();
        errors.extend(self.features.set_options(options, &mut self.commands));
        self.synchronise()
    }

    fn options(&mut self) -> &mut super::DeclaredOptions {
        &mut self.features.options
    }

    fn threads_problem(&self) -> Option<super::ThreadsProblem> {
        self.features.options.threads_problem.clone()
    }

    fn mismatch(&self, configuration: &Configuration) -> Option<MismatchCause> {
        match configuration.rules_name() {
            "chess" => None,
            "otherchess" | "fairy" => Some(MismatchCause::XboardBoard),
            name if self.features.listed_variant(name).is_some() => None,
            "chess960" => Some(MismatchCause::XboardVariant("fischerandom")),
            name => Some(MismatchCause::XboardVariant(name)),
        }
    }

    fn id(&self) -> EngineId {
        let name = self.features.name.as_deref().unwrap_or_default();
        EngineId { name: one_line(name.as_bytes(), EngineId::MAX_BYTES), author: String::new() }
    }

    fn take_late_declaration(&mut self) -> bool {
        mem::take(&mut self.has_declared_late)
    }

    fn time_mismatch(&self, control: &TimeControl) -> Option<MismatchCause> {
        time_settings::mismatch(control, &self.features)
    }

    fn new_game(&mut self, turn: &Turn, _: Option<&Path>) -> &[u8] {
        let (out, features) = (&mut self.commands, &self.features);
        out.clear();
        write_line!(out, "new");
        let rules = turn.game.start().configuration().rules_name();
        if let Some(name) = features.listed_variant(rules).filter(|_| rules != "chess") {
            write_line!(out, "variant {name}");
        }
        // For some engines `easy` is a toggle.
        write_line!(out, "force\npost\nhard{}", if self.ponders { "" } else { "\neasy" });
        let setup = SetupMoves::to(turn.game.start(), features);
        let time_settings = TimeSettings::begin(turn, setup.plies(), features, out);
        let mut board = Board::set_up(setup, features, out);
        board.catch_up(turn.game.moves(), features, out);
        self.side = Some(Side { seat: turn.seat, board, time_settings, claim: None });
        self.synchronise()
    }

    fn request(&mut self, turn: &Turn) -> &[u8] {
        let (out, features) = (&mut self.commands, &self.features);
        let Some(side) = &mut self.side else { return &[] };
        out.clear();
        self.search_info = turn.blank_search_info();
        // Fairy-Stockfish prints its move before it makes it, and so refuses a quick reply. It reads
        // nothing after a ping until it has.
        if features.name.as_ref().is_some_and(|name| name.starts_with("Fairy-Stockfish"))
            && !self.ponders
        {
            write_line!(out, "ping 0");
        }
        if mem::replace(&mut self.phase, Phase::Thinking) == Phase::Waiting {
            side.time_settings.update(turn, features, out);
            side.board.catch_up(turn.game.moves(), features, out);
        } else {
            side.board.catch_up(turn.game.moves(), features, out);
            side.time_settings.update(turn, features, out);
            if !features.refuses_colors {
                write_line!(out, "{}", if turn.seat == WHITE { "white" } else { "black" });
            }
            write_line!(out, "go");
        }
        if side.claim.is_some() && features.ping {
            ping(&mut self.pings, out);
        }
        out
    }

    fn game_over(&mut self, outcome: Option<&Outcome>) -> &[u8] {
        self.commands.clear();
        if self.side.take().is_some() {
            let result = match outcome.map(|outcome| &outcome.places[..]) {
                Some([1, 1]) => "1/2-1/2",
                Some([1, _]) => "1-0",
                Some(_) => "0-1",
                None => "*",
            };
            let reason = outcome.map_or("unfinished", |outcome| outcome.termination.name());
            write_line!(&mut self.commands, "result {result} {{{reason}}}\nforce");
            self.phase = Phase::Idle;
        }
        &self.commands
    }

    fn handle_line(&mut self, line: &[u8]) -> Option<Response> {
        self.has_spoken = true;
        match (message::read(&String::from_utf8_lossy(line)), self.phase) {
            (Message::Features(text), _) => self.handle_features(text),
            (Message::Pong(_), Phase::Busy) if self.features.done == Some(false) => None,
            (Message::Pong(number), Phase::Busy) if number.parse() == Ok(self.pings) => {
                self.ready()
            }
            (Message::Refusal("time" | "otim"), _) => {
                self.features.refuses_time = true;
                None
            }
            (message, _) => self.handle_in_game(message, line),
        }
    }

    fn take_reply(&mut self) -> Vec<u8> {
        mem::take(&mut self.reply)
    }

    fn grace(&self) -> Option<Duration> {
        match self.phase {
            Phase::Greeted => Some(Duration::ZERO),
            _ if self.features.done == Some(false) => None,
            Phase::Declaring if !self.has_spoken && self.nudges == 0 => Some(SILENCE_BEFORE_NUDGES),
            Phase::Declaring if !self.has_spoken => Some(NUDGE_INTERVAL),
            Phase::Declaring => Some(FEATURES_GRACE),
            Phase::Busy if !self.features.ping => Some(SETTLING_GRACE),
            _ => None,
        }
    }

    fn is_reusable(&self) -> bool {
        !self.features.refuses_reuse
    }
}

fn ping(pings: &mut u64, out: &mut Vec<u8>) {
    *pings += 1;
    write_line!(out, "ping {pings}");
}

fn resignation(line: &[u8]) -> Option<Response> {
    Some(Response::Forfeit(Termination::Resignation, format!("resigned with {:?}", quote(line))))
}

fn false_claim(claim: &str) -> Option<Response> {
    let detail = format!("claimed {claim:?} in a game that is not over, and did not play on");
    Some(Response::Forfeit(Termination::IllegalMove, detail))
}

fn quote(line: &[u8]) -> String {
    one_line(line, MAX_QUOTE_BYTES)
}
