//! The score as fastchess prints it, in its own format and in cutechess's.

use rookery_proto::v1::{TournamentStatus, Verdict};
use rookery_stats::{EloEstimate, Sprt};
use rookery_tournament::{SequentialTest, TimeControl};

use super::engine_flags::EngineFlags;
use super::flags::Flags;
use super::score::{ResultCounts, Scoreboard};

const RULE: &str = "--------------------------------------------------";

/// Returns cutechess-cli's `Score of` line.
pub fn score_line(flags: &Flags, scoreboard: &Scoreboard) -> String {
    let [first, second] = scoreboard.latest.map(|engine| &flags.engines[engine].name);
    let counts = scoreboard.head_to_head(scoreboard.latest);
    let ([losses, draws, wins], score, games) = (counts.games, counts.score(), counts.game_count());
    format!("Score of {first} vs {second}: {wins} - {losses} - {draws}  [{score:.3}] {games}")
}

/// Returns the results block. `verdict` is the arbiter's SPRT verdict at this score.
pub fn block(flags: &Flags, scoreboard: &Scoreboard, verdict: Verdict) -> String {
    let mut lines = match flags.engines.len() {
        2 => head_to_head(flags, scoreboard),
        _ => standings(flags, scoreboard),
    };
    let sprt = flags.sprt.and_then(|test| rookery_arbiter::sprt(&test).ok());
    lines.extend(sprt.map(|sprt| sprt_line(flags, &sprt, scoreboard, verdict)));
    let lines = lines.join("\n");
    if flags.cutechess_output { lines } else { format!("{RULE}\n{lines}\n{RULE}") }
}

pub fn verdict_line(flags: &Flags, test: &SequentialTest, verdict: Verdict) -> String {
    if flags.cutechess_output {
        return "Tournament finished".into();
    }
    format!("SPRT ({:.2?}) completed - {} was accepted", [test.elo0, test.elo1], verdict.word())
}

/// Returns a line for each engine whose place in a knockout is decided, the winner first.
pub fn places(status: &TournamentStatus) -> Vec<String> {
    let line = |standing: &rookery_proto::v1::Standing| match standing.place? {
        1 => Some(format!("Winner: {}", standing.engine)),
        place => Some(format!("Place {place}: {}", standing.engine)),
    };
    status.standings.iter().filter_map(line).collect()
}

/// Divides, taking a divisor of 0 as 1 so that the result is always a number.
fn ratio(some: u64, others: u64) -> f64 {
    some as f64 / others.max(1) as f64
}

fn draw_percent(flags: &Flags, scoreboard: &Scoreboard, counts: &ResultCounts) -> f64 {
    let by_pairs = scoreboard.pentanomial && !flags.cutechess_output;
    let level = if by_pairs { 2 * counts.pairs[2] } else { counts.games[1] };
    100.0 * ratio(level, counts.game_count())
}

fn head_to_head(flags: &Flags, scoreboard: &Scoreboard) -> Vec<String> {
    let counts = &scoreboard.totals[0];
    let EloEstimate { elo, elo_error, normalized_elo, normalized_elo_error, superiority, .. } =
        scoreboard.estimate(0);
    let (los, draw_ratio) = (100.0 * superiority, draw_percent(flags, scoreboard, counts));
    let mut odds = format!("LOS: {los:.2} %, DrawRatio: {draw_ratio:.2} %");
    if flags.cutechess_output {
        return vec![format!("Elo difference: {elo:.2} +/- {elo_error:.2}, {odds}")];
    }
    let ResultCounts { games: [losses, draws, wins], pairs, double_draws } = *counts;
    if scoreboard.pentanomial {
        odds += &format!(", PairsRatio: {:.2}", ratio(pairs[3] + pairs[4], pairs[0] + pairs[1]));
    }
    let mut lines = vec![
        heading(flags),
        format!(
            "Elo: {elo:.2} +/- {elo_error:.2}, nElo: {normalized_elo:.2} +/- {normalized_elo_error:.2}"
        ),
        odds,
        format!(
            "Games: {}, Wins: {wins}, Losses: {losses}, Draws: {draws}, Points: {:.1} ({:.2} %)",
            counts.game_count(),
            counts.points(),
            100.0 * counts.score()
        ),
    ];
    let split = ratio(pairs[2] - double_draws, double_draws);
    lines.extend(
        scoreboard.pentanomial.then(|| format!("Ptnml(0-2): {pairs:?}, WL/DD Ratio: {split:.2}")),
    );
    lines
}

fn heading(flags: &Flags) -> String {
    let (first, second) = (&flags.engines[0], &flags.engines[1]);
    let both = |describe: &dyn Fn(&EngineFlags) -> Option<String>| {
        let [own, other] = [first, second].map(|e| describe(e).unwrap_or_else(|| "NULL".into()));
        if own == other { own } else { format!("{own} - {other}") }
    };
    let mut terms = vec![
        both(&|engine| engine.time_control().ok().as_ref().map(limit)),
        both(&|engine| Some(format!("{}t", engine.option("Threads")?))),
        both(&|engine| Some(format!("{}MB", engine.option("Hash")?))),
    ];
    let book = flags.book.file.as_ref().and_then(|file| file.file_name());
    terms.extend(book.map(|name| name.display().to_string()));
    format!("Results of {} vs {} ({}):", first.name, second.name, terms.join(", "))
}

fn limit(control: &TimeControl) -> String {
    match (control.max_total_time(1), control.depth(), control.nodes()) {
        (None, Some(depth), _) => format!("{depth} plies"),
        (None, _, Some(nodes)) => format!("{nodes} nodes"),
        _ => control.pgn_tag(),
    }
}

fn standings(flags: &Flags, scoreboard: &Scoreboard) -> Vec<String> {
    let row = |(number, counts): (usize, _)| {
        (&flags.engines[number].name, counts, scoreboard.estimate(number))
    };
    let mut rows: Vec<(&String, &ResultCounts, _)> =
        scoreboard.totals.iter().enumerate().map(row).collect();
    rows.sort_by(|a, b| b.2.elo.total_cmp(&a.2.elo));
    let width = rows.iter().map(|(name, ..)| name.len()).fold(25, usize::max);
    let line = |rank: &str, name: &str, cells: [String; 7], pairs: &str| {
        let cells = cells.map(|cell| format!(" {cell:>10}")).concat();
        let pairs = if flags.cutechess_output { String::new() } else { format!(" {pairs:>20}") };
        format!("{rank:>4} {name:<width$}{cells}{pairs}")
    };
    let headers = ["Elo", "+/-", "nElo", "+/-", "Games", "Score", "Draw"].map(String::from);
    let mut lines = vec![line("Rank", "Name", headers, "Ptnml(0-2)")];
    for (rank, (name, counts, estimate)) in (1u32..).zip(rows) {
        let cells = [
            format!("{:.2}", estimate.elo),
            format!("{:.2}", estimate.elo_error),
            format!("{:.2}", estimate.normalized_elo),
            format!("{:.2}", estimate.normalized_elo_error),
            counts.game_count().to_string(),
            format!("{:.1}%", 100.0 * counts.score()),
            format!("{:.1}%", draw_percent(flags, scoreboard, counts)),
        ];
        let pairs =
            if scoreboard.pentanomial { format!("{:?}", counts.pairs) } else { String::new() };
        lines.push(line(&rank.to_string(), name, cells, &pairs));
    }
    lines
}

fn sprt_line(flags: &Flags, sprt: &Sprt, scoreboard: &Scoreboard, verdict: Verdict) -> String {
    let (llr, [lower, upper]) = (sprt.llr(scoreboard.sample(&scoreboard.totals[0])), sprt.bounds());
    let percent = 100.0 * llr / if llr < 0.0 { -lower } else { upper };
    if !flags.cutechess_output {
        return format!(
            "LLR: {llr:.2} ({percent:.1}%) ({lower:.2}, {upper:.2}) {:.2?}",
            sprt.hypotheses()
        );
    }
    let accepted = match verdict {
        Verdict::H0 | Verdict::H1 => format!(" - {} was accepted", verdict.word()),
        Verdict::Continue | Verdict::Unspecified => String::new(),
    };
    let percent = percent.abs();
    format!("SPRT: llr {llr:.2} ({percent:.1}%), lbound {lower:.2}, ubound {upper:.2}{accepted}")
}
