//! The steps that send `go`.

use std::time::Duration;

use rookery_rules::{Game, Move};

use super::ready;
use crate::check::dialogue::{Dialogue, WaitError, after};
use crate::check::runner::{StepProblem, StepResult, score};
use crate::check::test_position::{FROM_FEN, START, TestPosition, move_texts};

/// A position that is in no opening book, with much to search and no quick end.
const MIDDLEGAME: TestPosition = TestPosition {
    name: "middlegame",
    fen: None,
    moves: &["a2a3", "h7h6", "h2h3", "a7a6", "e2e4", "e7e5", "d2d3", "d7d6"],
    hint: super::WITH_MOVES.hint,
};

/// How long an answer may take that should come at once.
const PROMPT_LIMIT: Duration = Duration::from_millis(1_500);
/// How long an engine is watched for a line that it should not send.
const QUIET_TIME: Duration = Duration::from_millis(200);

/// The words after `go`, how long they allow, and what to fix if the engine takes longer.
struct GoLimit<'a>(&'a str, Duration, &'a str);

const CLOCK: GoLimit = GoLimit(
    "wtime 3000 btime 3000 winc 10 binc 10",
    Duration::from_secs(3),
    "answer `go` with `bestmove MOVE`, flushed, in a small part of the mover's time, \
     which is in milliseconds",
);

/// Asks a UCI engine for moves as a game would. Each method is one step of the check.
#[derive(Clone, Copy)]
pub(super) struct MoveAsker {
    /// How long the engine has to answer `isready`.
    pub timeout: Duration,
    /// Whether every `go` lists the legal moves.
    pub offers_moves: bool,
}

/// The move and the `info` of one search.
pub(super) struct SearchResult {
    choice: StepResult<Move>,
    info: ReportedInfo,
}

impl SearchResult {
    pub fn finding(self) -> StepResult {
        self.choice.map(|choice| format!("{choice} is legal"))
    }
}

#[derive(Default)]
struct ReportedInfo {
    depth: i64,
    nodes: i64,
    has_score: bool,
}

impl ReportedInfo {
    fn merge(&mut self, info: &str) {
        let words: Vec<_> = info.split_ascii_whitespace().take_while(|&w| w != "string").collect();
        for pair in words.windows(2) {
            match (pair[0], pair[1].parse()) {
                ("depth", Ok(depth)) => self.depth = depth,
                ("nodes", Ok(nodes)) => self.nodes = nodes,
                ("cp" | "mate", Ok(_)) => self.has_score = true,
                _ => {}
            }
        }
    }
}

impl MoveAsker {
    pub fn ask(&self, dialogue: &mut Dialogue, case: &TestPosition) -> StepResult<SearchResult> {
        self.search(dialogue, case, &CLOCK)
    }

    pub fn check_move(&self, dialogue: &mut Dialogue, case: &TestPosition) -> StepResult {
        self.ask(dialogue, case)?.finding()
    }

    pub fn answers_once(&self, dialogue: &mut Dialogue) -> StepResult {
        let _ = self.ask(dialogue, &START)?;
        match dialogue.expect("bestmove", QUIET_TIME) {
            Err(WaitError::Silent(_)) => Ok("no second one follows".into()),
            Err(WaitError::Gone) => Err(StepProblem::wrong(
                "it ends after its move",
                "keep reading commands until `quit`",
            )),
            Ok(()) => Err(StepProblem::wrong(
                "a second `bestmove` follows, which a game would take for the next move",
                "send exactly one `bestmove` for each `go`",
            )),
        }
    }

    /// Moves twice for White, with no `ucinewgame` between.
    pub fn plays_on(&self, dialogue: &mut Dialogue) -> StepResult {
        let case = TestPosition {
            hint: "set up each `position` afresh: it lists every move of the game, \
                   the engine's own too",
            ..MIDDLEGAME
        };
        let mut game = self.new_game(dialogue, &case)?;
        for _ in 0..2 {
            self.go(dialogue, &case, &game, CLOCK.0);
            let choice = answer(dialogue, &case, &game, &CLOCK)?.choice?;
            // Neither side can end this game so soon, so both moves are made.
            let _ = game.play(choice);
            let reply = game.position().legal_moves().into_iter().next();
            let _ = reply.map(|reply| game.play(reply));
        }
        Ok("it follows a game from move to move".into())
    }

    pub fn reads_own_clock(&self, dialogue: &mut Dialogue) -> StepResult {
        let black_to_move = TestPosition { moves: &MIDDLEGAME.moves[..7], ..MIDDLEGAME };
        let hint = "as White budget from `wtime`, as Black from `btime`, both in milliseconds";
        for (case, words) in [
            (MIDDLEGAME, "wtime 2000 btime 600000 winc 0 binc 0"),
            (black_to_move, "wtime 600000 btime 2000 winc 0 binc 0"),
        ] {
            self.search(dialogue, &case, &GoLimit(words, Duration::from_secs(2), hint))?.choice?;
        }
        Ok("it moves in time when the other side has far more".into())
    }

    pub fn honours_moves_to_go(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "keep some time in hand, however few moves are to go; \
                    until then avoid time controls such as 40/60";
        let limit = GoLimit("wtime 1000 btime 1000 movestogo 2", Duration::from_secs(1), hint);
        self.search(dialogue, &MIDDLEGAME, &limit)?.choice?;
        Ok("it moves in time".into())
    }

    pub fn honours_move_time(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "end the search after `movetime` milliseconds; \
                    until then do not use `movetime=` with it";
        let limit = GoLimit("movetime 200", Duration::from_millis(500), hint);
        self.search(dialogue, &MIDDLEGAME, &limit)?.choice?;
        Ok("it moves in time".into())
    }

    /// Tries `go depth` or `go nodes`. Engines overshoot, so only one past `tolerated` ignores it.
    pub fn honours_count(
        &self,
        dialogue: &mut Dialogue,
        unit: &str,
        asked: i64,
        tolerated: i64,
    ) -> StepResult {
        let hint = format!(
            "end the search at the limit of `go {unit}`; until then do not use `{unit}=` with it"
        );
        let words = format!("{unit} {asked}");
        let SearchResult { choice, info } =
            self.search(dialogue, &MIDDLEGAME, &GoLimit(&words, PROMPT_LIMIT, &hint))?;
        choice?;
        let reached = if unit == "depth" { info.depth } else { info.nodes };
        if reached > tolerated {
            let finding = format!("it reports `{unit} {reached}` after `go {words}`");
            return Err(StepProblem::warning(finding, hint));
        }
        Ok("it ends its search".into())
    }

    pub fn gives_score(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "send a line such as `info depth 5 score cp 20` before `bestmove`";
        score(self.ask(dialogue, &MIDDLEGAME)?.info.has_score, hint)
    }

    pub fn stops(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "after `go infinite` keep reading input, and send `bestmove` once `stop` comes";
        let game = self.new_game(dialogue, &MIDDLEGAME)?;
        self.go(dialogue, &MIDDLEGAME, &game, "infinite");
        if dialogue.expect("bestmove", QUIET_TIME).is_ok() {
            return Err(StepProblem::warning("it moves before it is told to stop", hint));
        }
        dialogue.send("stop");
        answer(dialogue, &MIDDLEGAME, &game, &GoLimit("", PROMPT_LIMIT, hint))?.choice?;
        Ok("it thinks until it is told to stop".into())
    }

    pub fn listens_while_thinking(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "answer `isready` at once even in a search, and search on";
        let game = self.new_game(dialogue, &MIDDLEGAME)?;
        self.go(dialogue, &MIDDLEGAME, &game, "infinite");
        dialogue.send("isready");
        let ready = dialogue.expect("readyok", PROMPT_LIMIT);
        ready.map_err(|error| StepProblem::missed(error, "readyok", hint))?;
        dialogue.send("stop");
        answer(dialogue, &MIDDLEGAME, &game, &GoLimit("", PROMPT_LIMIT, hint))?.choice?;
        Ok("it answers `readyok`".into())
    }

    /// Offers only moves that give a piece away, which no search would choose.
    pub fn keeps_to_offered_moves(&self, dialogue: &mut Dialogue) -> StepResult {
        let hint = "choose among the moves after `searchmoves`; \
                    until then do not use `legal_moves = true` with it";
        let plain = Self { offers_moves: false, ..*self };
        for (case, offered) in [(MIDDLEGAME, "c1h6 d1g4"), (FROM_FEN, "c3c5")] {
            let words = format!("{} searchmoves {offered}", CLOCK.0);
            let choice = plain.search(dialogue, &case, &GoLimit(&words, CLOCK.1, hint))?.choice?;
            if !offered.contains(&choice.to_string()) {
                return Err(StepProblem::warning(format!("{choice} was not offered"), hint));
            }
        }
        Ok("it keeps to the moves that it is offered".into())
    }

    fn search(
        &self,
        dialogue: &mut Dialogue,
        case: &TestPosition,
        limit: &GoLimit,
    ) -> StepResult<SearchResult> {
        let game = self.new_game(dialogue, case)?;
        self.go(dialogue, case, &game, limit.0);
        answer(dialogue, case, &game, limit)
    }

    fn new_game(&self, dialogue: &mut Dialogue, case: &TestPosition) -> StepResult<Game> {
        ready(dialogue, "ucinewgame\nisready", self.timeout)?;
        dialogue.take_transcript();
        Ok(case.game())
    }

    fn go(&self, dialogue: &mut Dialogue, case: &TestPosition, game: &Game, limits: &str) {
        let list = |title, moves: &[Move]| match moves {
            [] => String::new(),
            _ => format!(" {title} {}", move_texts(moves).join(" ")),
        };
        let start = case.fen.map_or("startpos".into(), |fen| format!("fen {fen}"));
        let offered = if self.offers_moves { game.position().legal_moves() } else { Vec::new() };
        let (played, offered) = (list("moves", game.moves()), list("searchmoves", &offered));
        dialogue.send(&format!("position {start}{played}\ngo {limits}{offered}"));
    }
}

fn answer(
    dialogue: &mut Dialogue,
    case: &TestPosition,
    game: &Game,
    &GoLimit(_, allowed, hint): &GoLimit,
) -> StepResult<SearchResult> {
    let mut info = ReportedInfo::default();
    let choice = dialogue.listen(allowed, |line| {
        info.merge(after("info", line).unwrap_or_default());
        let text = after("bestmove", line)?.split_ascii_whitespace().next();
        Some(case.legal_move(game.position(), text.unwrap_or_default()))
    });
    let choice = choice.map_err(|error| StepProblem::missed(error, "bestmove", hint))?;
    Ok(SearchResult { choice, info })
}
