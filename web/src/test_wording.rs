//! A test of a change in words, the same on its page and on the command line.

use rookery_proto::v1::{
    self, Revision, SpeedChange, State, TestStage, TestStatus, TestVerdict, venue,
};
use rookery_tournament::{Conditions, SequentialTest};

/// The verdict, or the state while there is none, such as "running".
pub fn outcome(test: &TestStatus) -> &'static str {
    match (test.verdict(), test.state()) {
        (TestVerdict::Passed | TestVerdict::Failed, _) | (_, State::Finished) => {
            test.verdict().word()
        }
        // The word "failed" is kept for the change itself.
        (_, State::Failed) => "error",
        (_, state) => state.word(),
    }
}

/// One sentence.
pub fn conclusion(test: &TestStatus) -> String {
    let stages = Vec::from_iter(test.started_stages().map(|(stage, _)| stage.name.as_str()));
    let deciding = test.stages.iter().find(|stage| stage.verdict() != TestVerdict::Passed);
    let (stage, reason) = (
        deciding.map_or("", |stage| &stage.name),
        test.reason.as_ref().map(|it| format!(": {it}")).unwrap_or_default(),
    );
    match (test.verdict(), test.state()) {
        (TestVerdict::Passed, _) => format!("The change passed at {}.", stages.join(" and ")),
        (TestVerdict::Failed, _) => format!("The change failed at {stage}{reason}."),
        (_, State::Running | State::Paused) => {
            format!("The test is {} at {stage}.", test.state().word())
        }
        (_, State::Failed) => format!("An error stopped the test at {stage}."),
        _ => format!("The test is undecided at {stage}{reason}."),
    }
}

pub fn short_commit(revision: &Revision) -> String {
    let changes = if revision.has_uncommitted_changes { " + uncommitted changes" } else { "" };
    format!("{:.8}{changes}", revision.commit)
}

pub fn speed(SpeedChange { change, error }: SpeedChange) -> String {
    format!("{:+.1}% ±{:.1}%", 100.0 * change, 100.0 * error)
}

fn board(stage: &TestStage) -> Option<&v1::Venue> {
    stage.tournament.as_ref()?.configurations.first()
}

pub fn time_control(stage: &TestStage) -> &str {
    board(stage).map_or("", |board| &board.time_control)
}

pub fn sprt(stage: &TestStage) -> v1::SequentialTest {
    stage.tournament.as_ref().and_then(|it| it.sprt).unwrap_or_default()
}

pub fn bounds(stage: &TestStage) -> String {
    format!("[{:.2}, {:.2}]", sprt(stage).elo0, sprt(stage).elo1)
}

/// The options of dev (0) or of base (1), as `NAME=VALUE`.
pub fn options(stage: &TestStage, side: usize) -> Vec<String> {
    let engine = stage.tournament.as_ref().and_then(|it| it.engines.get(side));
    engine.iter().flat_map(|it| &it.options).map(|it| format!("{}={}", it.name, it.value)).collect()
}

/// The five lines that OpenBench's users paste into commit messages. `None` until the stage has a result.
pub fn block(stage: &TestStage) -> Option<String> {
    let status = stage.status.as_ref()?;
    let (lead, test) = status.difference.as_ref().zip(status.sprt.as_ref())?;
    let [losses, draws, wins] = test.games[..].try_into().ok()?;
    let clock = time_control(stage).split_once('+').and_then(|(base, increment)| {
        Some((base.parse::<f64>().ok()?, increment.parse::<f64>().ok()?))
    });
    let clock = clock.map_or(time_control(stage).to_owned(), |(base, increment)| {
        format!("{base:?}+{increment:?}s")
    });
    let option = |name: &str| {
        options(stage, 0)
            .into_iter()
            .find(|it| it.starts_with(&format!("{name}=")))
            .unwrap_or_default()
    };
    Some(format!(
        "Elo   | {:.2} +- {:.2} (95%)\nSPRT  | {clock} {} {}MB\nLLR   | {:.2} ({:.2}, {:.2}) {}\n\
         Games | N: {} W: {wins} L: {losses} D: {draws}\nPenta | {:?}",
        lead.elo,
        lead.elo_error,
        option("Threads"),
        option("Hash"),
        test.llr,
        test.lower,
        test.upper,
        bounds(stage),
        test.games.iter().sum::<u64>(),
        test.pairs,
    ))
}

/// Each side's forfeits in a stage, as in "dev: 2 crash; base: none".
pub fn faults(stage: &TestStage) -> String {
    let of = |engine: &v1::Engine| {
        let standing =
            stage.status.iter().flat_map(|it| &it.standings).find(|it| it.engine == engine.name);
        let counts = standing
            .filter(|it| !it.faults.is_empty())
            .map(|it| crate::wording::counts(&it.faults));
        format!("{}: {}", engine.name, counts.as_deref().unwrap_or("none"))
    };
    Vec::from_iter(stage.tournament.iter().flat_map(|it| &it.engines).map(of)).join("; ")
}

/// Every setting of a stage, with its label.
pub fn settings(stage: &TestStage) -> Vec<(&'static str, String)> {
    let tournament = stage.tournament.clone().unwrap_or_default();
    let conditions = Conditions::from(tournament.conditions.clone().unwrap_or_default());
    let SequentialTest { alpha, beta, model, .. } = sprt(stage).into();
    let (rules, board) = (conditions.adjudication, board(stage).cloned().unwrap_or_default());
    let openings = match (board.openings, board.max_opening_score) {
        (Some(venue::Openings::RandomPlies(plies)), Some(score)) => {
            format!("{plies} random plies, within {score} centipawns")
        }
        (Some(venue::Openings::RandomPlies(plies)), None) => format!("{plies} random plies"),
        (Some(venue::Openings::Book(book)), _) => {
            format!("the book {:.12}{}", book.hash, if book.shuffled { ", shuffled" } else { "" })
        }
        (Some(venue::Openings::Genfens(_)), _) => "the engine's genfens".to_owned(),
        (None, _) => "the start position".to_owned(),
    };
    let adjudication = [
        rules.resign.map(|it| format!("a loss at {} centipawns for {} moves", it.score, it.moves)),
        rules.draw.map(|it| {
            format!(
                "a draw within {} centipawns for {} moves, from move {}",
                it.score, it.moves, it.after
            )
        }),
        rules.max_moves.map(|moves| format!("a draw after {moves} moves")),
        rules.syzygy.map(|it| format!("Syzygy tables of {} pieces", it.pieces)),
    ];
    let adjudication =
        adjudication.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"));
    let scaling = conditions
        .reference_nps
        .map(|nps| format!(", at {nps} nodes a second"))
        .unwrap_or_default();
    let max_games: u64 = tournament.configurations.iter().map(|it| 2 * u64::from(it.rounds)).sum();
    vec![
        ("Time control", format!("{}{scaling}", time_control(stage))),
        ("Time margin", format!("{} ms", conditions.time_margin.unwrap_or_default().as_millis())),
        (
            "Bounds",
            format!(
                "{} {} Elo, α {alpha}, β {beta}",
                bounds(stage),
                format!("{model:?}").to_lowercase()
            ),
        ),
        ("Most games", max_games.to_string()),
        ("Dev's options", options(stage, 0).join(" ")),
        ("Base's options", options(stage, 1).join(" ")),
        ("Openings", openings),
        ("Adjudication", adjudication.unwrap_or("none".to_owned())),
        ("Priority", tournament.priority.to_string()),
        ("Seed", tournament.seed.to_string()),
    ]
}
