use rookery_engines::Bot;
use rookery_rules::Game;

use crate::{Engine, builtin, names, play_out};

/// Returns the configurations on which `stronger`, playing one team against `weaker` on all the
/// others, has a mean score under `needed`.
fn shortfalls(
    names: impl Iterator<Item = &'static str>,
    stronger: Bot,
    weaker: Bot,
    go: &str,
    games: usize,
    needed: f64,
) -> Vec<(&'static str, f64)> {
    let mean_score = |name| {
        let configuration = builtin(name);
        let teams = configuration.teams();
        let score = |round: usize| {
            let bot = |team| if team == round % teams.len() { stronger } else { weaker };
            let engine = |team| Engine::playing(bot(team), &configuration, round as u64);
            let mut engines: Vec<_> = (0..teams.len()).map(engine).collect();
            let start = Game::new(configuration.start_from(round as u64));
            let game = play_out(start, &mut engines, go);
            game.outcome().unwrap().score(&configuration, teams[round % teams.len()][0])
        };
        (name, (0..games).map(score).sum::<f64>() / games as f64)
    };
    names.map(mean_score).filter(|&(_, score)| score < needed).collect()
}

#[test]
fn greedy_clearly_outscores_random_on_every_trained_configuration() {
    assert_eq!(shortfalls(names(true), Bot::Greedy, Bot::Random, "go", 8, 0.7), []);
}

#[test]
fn alphabeta_clearly_outscores_greedy_on_every_trained_configuration() {
    assert_eq!(shortfalls(names(true), Bot::AlphaBeta, Bot::Greedy, "go nodes 1500", 2, 0.75), []);
}

#[test]
fn mcts_outscores_greedy_on_every_trained_configuration() {
    assert_eq!(shortfalls(names(true), Bot::Mcts, Bot::Greedy, "go nodes 600", 3, 0.6), []);
}

#[test]
fn alphabeta_beats_random_in_every_game_that_a_file_defines() {
    assert_eq!(shortfalls(names(false), Bot::AlphaBeta, Bot::Random, "go nodes 2000", 4, 0.75), []);
}

#[test]
fn the_other_bots_outscore_random_with_drops_explosions_and_goals() {
    let games = || ["crazyhouse", "atomic", "kingofthehill", "minishogi"].into_iter();
    assert_eq!(shortfalls(games(), Bot::Greedy, Bot::Random, "go", 8, 0.6), []);
    assert_eq!(shortfalls(games(), Bot::Mcts, Bot::Random, "go nodes 600", 4, 0.7), []);
}

#[test]
fn a_higher_skill_level_beats_a_lower() {
    let board = builtin("gates-8x8");
    for (levels, places) in [([12, 2], [1, 2]), ([0, 8], [2, 1])] {
        let mut engines = levels.map(|level| {
            let mut engine = Engine::playing(Bot::AlphaBeta, &board, 0);
            engine.send(&format!("setoption name Skill Level value {level}"));
            engine
        });
        let game = play_out(Game::new(board.start()), &mut engines, "go nodes 5000");
        assert_eq!(game.outcome().unwrap().places, places);
    }
}
