//! The Universal Chess Interface, with Rookery's additions for other configurations.

mod declaration;
mod fairy;
mod info;
mod request;
mod variant;

use std::{mem, path::Path, sync::Once};

use rookery_rules::{Configuration, Move};
use rookery_tournament::{Engine, EngineId};

use self::request::{GoExtras, SearchRequest};
use super::options::DeclaredOptions;
use super::{MismatchCause, OptionError, OptionValues, ProtocolDriver, Response, SearchInfo, Turn};
use crate::text::{one_line, parse, words};

/// The option that chooses the rules.
const VARIANT: &str = "UCI_Variant";
/// Allowed past twice the node limit: engines check it rarely, and finish their first iteration.
const NODE_LIMIT_SLACK: u64 = 100_000;

#[derive(Default)]
pub(crate) struct Uci {
    name: String,
    id: EngineId,
    options: DeclaredOptions,
    ponders: bool,
    greeted: bool,
    /// The configuration that the engine has been told of.
    selected: Option<Configuration>,
    extras: GoExtras,
    awaited: Awaited,
    search_info: SearchInfo,
    /// The move that the engine expects in reply to its last one, if it ponders.
    expected: Option<Move>,
    /// The node count past which the engine is taken to ignore `go nodes`, and is sent `stop`.
    runaway_nodes: Option<u64>,
    must_stop: bool,
    request: SearchRequest,
    commands: Vec<u8>,
}

/// The answer that is due from the engine. Any other is ignored.
#[derive(Clone, Copy, Default, PartialEq)]
enum Awaited {
    Nothing,
    #[default]
    UciOk,
    ReadyOk,
    BestMove,
    /// The engine ponders on this move, and must not answer before `ponderhit` or `stop`.
    AfterPondering(Move),
    /// The move of a search that was stopped.
    Discard,
}

impl Uci {
    pub fn new(engine: &Engine) -> Self {
        let mut uci = Self { name: engine.name.clone(), ..Self::default() };
        uci.options.threads = engine.settings.threads;
        uci.ponders = engine.settings.ponder;
        uci.extras.legal_moves = engine.settings.legal_moves;
        uci
    }

    fn synchronise(&mut self) -> &[u8] {
        self.awaited = Awaited::ReadyOk;
        self.commands.extend_from_slice(b"isready\n");
        &self.commands
    }
}

impl ProtocolDriver for Uci {
    fn greet(&mut self) -> &[u8] {
        if mem::replace(&mut self.greeted, true) {
            return &[];
        }
        b"uci\n"
    }

    fn set_options(&mut self, options: &OptionValues, errors: &mut Vec<OptionError>) -> &[u8] {
        self.commands.clear();
        if let Some(option) = self.options.get_mut("Ponder").filter(|_| self.ponders) {
            option.change("true", &mut self.commands);
        }
        errors.extend(self.options.set_all(options, &mut self.commands));
        self.synchronise()
    }

    fn options(&mut self) -> &mut DeclaredOptions {
        &mut self.options
    }

    fn threads_problem(&self) -> Option<super::ThreadsProblem> {
        self.options.threads_problem.clone()
    }

    fn mismatch(&self, configuration: &Configuration) -> Option<MismatchCause> {
        if self.extras.legal_moves || self.selected.as_ref() == Some(configuration) {
            return None;
        }
        let missing = variant::missing_option(&self.options, configuration)?;
        let fairy = match self.options.get(fairy::PATH) {
            Some(_) => Some(fairy::variants_ini(&self.options, configuration).err()?),
            None => None,
        };
        Some(MismatchCause::UciRules { missing, fairy })
    }

    fn overridden_option(&self, configuration: &Configuration) -> Option<String> {
        let loads_rules = self.rules_to_load(configuration).is_some();
        variant::overridden_option(&self.options, configuration, loads_rules)
    }

    fn id(&self) -> EngineId {
        self.id.clone()
    }

    fn ping(&mut self) -> &[u8] {
        self.commands.clear();
        if self.awaited == Awaited::Nothing { self.synchronise() } else { &[] }
    }

    fn rules_to_load(&self, configuration: &Configuration) -> Option<String> {
        let loads = self.selected.as_ref() != Some(configuration)
            && variant::missing_option(&self.options, configuration).is_some()
            && self.options.get(fairy::PATH).is_some();
        loads.then(|| fairy::variants_ini(&self.options, configuration).ok()).flatten()
    }

    fn new_game(&mut self, turn: &Turn, rules_file: Option<&Path>) -> &[u8] {
        let configuration = turn.game.start().configuration();
        self.commands.clear();
        if self.selected.as_ref() != Some(configuration) {
            variant::select(&mut self.options, configuration, rules_file, &mut self.commands);
            self.extras.all_clocks =
                variant::missing_option(&self.options, configuration).is_none();
            self.selected = Some(configuration.clone());
        }
        self.request.new_game();
        self.commands.extend_from_slice(b"ucinewgame\n");
        self.synchronise()
    }

    fn request(&mut self, turn: &Turn) -> &[u8] {
        let runaway = |limit: u64| limit.saturating_mul(2).saturating_add(NODE_LIMIT_SLACK);
        self.runaway_nodes = turn.control.nodes().map(runaway);
        if let Awaited::AfterPondering(_) = mem::replace(&mut self.awaited, Awaited::BestMove) {
            return b"ponderhit\n";
        }
        self.search_info = turn.blank_search_info();
        self.request.write(turn, self.extras)
    }

    fn ponder(&mut self, turn: &Turn) -> &[u8] {
        let position = turn.game.position();
        let Some(Ok(expected)) = self.expected.take().map(|reply| position.check(reply)) else {
            return &[];
        };
        let mut then = position.clone();
        then.make(expected);
        if then.outcome().is_some() {
            return &[];
        }
        self.awaited = Awaited::AfterPondering(expected);
        self.search_info = turn.blank_search_info();
        self.request.ponder(turn, expected, &then, self.extras)
    }

    fn interrupt(&mut self, played: Option<Move>) -> &[u8] {
        match self.awaited {
            Awaited::AfterPondering(expected) if played != Some(expected) => {
                self.awaited = Awaited::Discard;
                b"stop\n"
            }
            _ => &[],
        }
    }

    fn handle_line(&mut self, line: &[u8]) -> Option<Response> {
        let mut words = words(line);
        match (self.awaited, words.next()?) {
            (Awaited::BestMove | Awaited::AfterPondering(_), b"info") => {
                if self.awaited == Awaited::BestMove {
                    let has_run_away = |most: &mut u64| info::nodes(words.clone()) > Some(*most);
                    self.must_stop |= self.runaway_nodes.take_if(has_run_away).is_some();
                }
                info::merge(&mut self.search_info, words);
            }
            (Awaited::BestMove, b"bestmove") => {
                self.awaited = Awaited::Nothing;
                let chosen = parse(words.next());
                if self.ponders {
                    self.expected = parse(words.skip_while(|word| word != b"ponder").nth(1));
                }
                return Some(Response::Choice(chosen, mem::take(&mut self.search_info)));
            }
            // The engine answered before `ponderhit`, so it gets a new `go` at its turn.
            (Awaited::AfterPondering(_), b"bestmove") => self.awaited = Awaited::Nothing,
            (Awaited::UciOk, b"id") => {
                let field = match words.next()? {
                    b"name" => &mut self.id.name,
                    b"author" => &mut self.id.author,
                    _ => return None,
                };
                *field = one_line(&words.collect::<Vec<_>>().join(&b' '), EngineId::MAX_BYTES);
            }
            (Awaited::UciOk, b"option") => {
                self.options.declare(line.len(), || declaration::read(line))
            }
            (Awaited::UciOk, b"uciok")
            | (Awaited::ReadyOk, b"readyok")
            | (Awaited::Discard, b"bestmove") => {
                self.awaited = Awaited::Nothing;
                return Some(Response::Ready);
            }
            _ => {}
        }
        None
    }

    fn take_reply(&mut self) -> Vec<u8> {
        static WARNING: Once = Once::new();
        if !mem::take(&mut self.must_stop) {
            return Vec::new();
        }
        WARNING.call_once(|| {
            tracing::warn!(
                "engine {:?} ignores `go nodes`, so it is sent `stop` once far past the limit; give it a time or a depth instead",
                self.name
            );
        });
        b"stop\n".to_vec()
    }
}
