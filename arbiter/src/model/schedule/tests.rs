//! Whole tournaments of the formats that go by results, with made-up games.

use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_proto::v1::Standing;
use rookery_stats::{GameResult, JobTally};
use rookery_tournament::Format;

use super::{examples::*, *};

const KNOCKOUT: Format = Format::Knockout { tiebreak_rounds: 2 };

struct TestRun {
    tournament: Tournament,
    batches: Vec<Batch>,
    matchups: Vec<Matchup>,
    tallies: Vec<JobTally>,
    remark: Option<String>,
}

impl TestRun {
    fn new(format: Format, boards: &[&str], engines: usize, rounds: u32) -> Self {
        let tournament = Tournament { format, ..tournament(boards, engines, rounds) };
        Self { tournament, batches: vec![], matchups: vec![], tallies: vec![], remark: None }
    }

    fn history(&self) -> History<'_> {
        History { tournament: &self.tournament, batches: &self.batches, tallies: &self.tallies }
    }

    /// Plays a step, in which `place` returns an engine's place in a game. Returns false if no step was left.
    fn step(&mut self, mut place: impl FnMut(usize) -> u8) -> bool {
        let step = self.history().next_step();
        for batch in &step.batches {
            assert_eq!(batch.first_index, self.games());
            while let Some(matchup) = batch.matchup(self.games()) {
                let game = |index| {
                    let engines = matchup.by_team(index);
                    let places = engines.iter().map(|&engine| place(engine)).collect();
                    GameResult { engines: engines.into(), places, forfeited: false }
                };
                let games = matchup.indexes().map(game).collect();
                let layout = matchup.board;
                self.tallies.push(JobTally { layout, games, count: 1, cluster: None });
                self.matchups.push(matchup);
            }
        }
        self.batches.extend_from_slice(&step.batches);
        self.remark = step.remark;
        !step.batches.is_empty()
    }

    fn finish(mut self, mut place: impl FnMut(usize) -> u8) -> Self {
        while self.step(&mut place) {}
        assert_no_early_repeat(&self.schedule());
        self
    }

    fn schedule(&self) -> Schedule {
        unplanned(self.tournament.clone(), self.batches.clone())
    }

    fn opening_numbers(&self) -> Vec<u64> {
        openings(&self.schedule(), 1_000).into_iter().map(|(.., opening)| opening).collect()
    }

    fn games(&self) -> u64 {
        self.matchups.last().map_or(0, |matchup| matchup.indexes().end)
    }

    fn groups(&self) -> Vec<&[usize]> {
        self.matchups.iter().map(|matchup| &matchup.group[..]).collect()
    }

    /// Places and byes, by engine. No place is 0.
    fn placings(&self) -> (Vec<u32>, Vec<u32>) {
        let mut standings = vec![Standing::default(); self.tournament.engines.len()];
        self.history().award_places(&self.history().ratings(), &mut standings);
        standings.iter().map(|standing| (standing.place(), standing.byes())).unzip()
    }
}

fn first_is_best(engine: usize) -> u8 {
    1 + engine as u8
}

fn last_is_best(engine: usize) -> u8 {
    100 - engine as u8
}

fn by_chance(seed: u64) -> impl FnMut(usize) -> u8 {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    move |_| rng.random_range(1..=3)
}

fn adaptive(target_error: Option<f64>, max_games: Option<u64>) -> Format {
    Format::Adaptive { target_error, max_games }
}

#[test]
fn a_swiss_pairs_winners_with_winners_and_gives_the_lowest_the_bye() {
    let swiss = TestRun::new(Format::Swiss, &["chess"], 5, 2).finish(first_is_best);
    assert_eq!(swiss.groups(), [[0, 1], [2, 3], [0, 2], [4, 1]]);
    assert_eq!(swiss.placings(), (vec![1, 2, 3, 4, 5], vec![0, 0, 0, 1, 1]));
}

#[test]
fn a_swiss_of_half_as_many_rounds_as_engines_has_no_rematch_and_no_second_bye() {
    for engines in 2..=21 {
        let swiss =
            TestRun::new(Format::Swiss, &["chess", "alltheway"], engines, engines as u32 / 2);
        let forecast = swiss.history().games_to_come().unwrap();
        let swiss = swiss.finish(by_chance(engines as u64));
        let pair = |f: &Matchup| (f.board, f.group[0].min(f.group[1]), f.group[0].max(f.group[1]));
        let pairs: HashSet<_> = swiss.matchups.iter().map(pair).collect();
        assert_eq!(pairs.len(), swiss.matchups.len());
        assert!(swiss.placings().1.iter().all(|byes| [0, 2].contains(byes)));
        assert_eq!(swiss.games(), forecast);
    }
}

#[test]
fn a_long_swiss_has_everyone_meet_twice_before_any_meet_thrice() {
    let swiss = TestRun::new(Format::Swiss, &["chess"], 4, 6).finish(by_chance(1));
    let mut pairs: Vec<_> =
        swiss.groups().iter().map(|pair| (1 << pair[0]) | (1 << pair[1])).collect();
    pairs.chunks_mut(6).for_each(<[u8]>::sort_unstable);
    assert_eq!(pairs, [3, 5, 6, 9, 10, 12].repeat(2));
}

#[test]
fn a_swiss_takes_in_late_engines_and_leaves_out_withdrawn_ones() {
    let mut swiss = TestRun::new(Format::Swiss, &["chess"], 4, 2);
    swiss.step(first_is_best);
    swiss.tournament.engines[0].settings.withdrawn = true;
    swiss.tournament.engines.push(engine(4));
    let swiss = swiss.finish(first_is_best);
    assert_eq!(swiss.groups()[2..], [[2, 4], [1, 3]]);
    assert_eq!(swiss.placings().0[0], 5);
}

#[test]
fn a_swiss_pairer_that_is_kept_plans_the_same_rounds_as_a_new_one() {
    let mut run = TestRun::new(Format::Swiss, &["chess", "cross-4p"], 5, 12);
    let (mut kept, mut place) = (super::SwissPairer::default(), by_chance(1));
    for round in 0..=12 {
        if round == 4 {
            run.tournament.engines.push(super::examples::engine(5));
        }
        let step = kept.next_step(run.history());
        assert_eq!(step, run.history().next_step(), "round {round}");
        assert_eq!(run.step(&mut place), round < 12);
        assert_eq!(Some(step.games_to_come), run.history().games_to_come().ok());
    }
}

#[test]
fn a_swiss_of_four_teams_shares_out_byes_and_spare_teams() {
    let swiss = TestRun::new(Format::Swiss, &["cross-4p"], 10, 5).finish(by_chance(1));
    assert_eq!((swiss.games(), swiss.placings().1), (40, vec![1; 10]));
    let few = TestRun::new(Format::Swiss, &["cross-4p"], 3, 3).finish(by_chance(1));
    assert_eq!(few.groups(), [[0, 0, 1, 2], [1, 1, 2, 0], [2, 2, 0, 1]]);
}

#[test]
fn a_knockout_gives_byes_to_the_top_seeds_and_keeps_them_apart() {
    let cup = TestRun::new(KNOCKOUT, &["chess"], 6, 1).finish(first_is_best);
    assert_eq!(cup.groups(), [[3, 4], [2, 5], [0, 3], [1, 2], [0, 1]]);
    assert_eq!(cup.placings(), (vec![1, 2, 3, 3, 5, 5], vec![1, 1, 0, 0, 0, 0]));
}

#[test]
fn the_best_wins_a_knockout_of_any_size_in_the_games_forecast() {
    for engines in 2..=17 {
        let cup = TestRun::new(KNOCKOUT, &["chess", "cross-4p"], engines, 2);
        let forecast = cup.history().games_to_come().unwrap();
        let cup = cup.finish(last_is_best);
        let games = 12 * (engines as u64 - 1);
        assert_eq!((cup.placings().0[engines - 1], cup.games(), forecast), (1, games, games));
    }
}

#[test]
fn a_tie_goes_to_sudden_death_and_then_to_the_higher_seed() {
    let drawn = TestRun::new(KNOCKOUT, &["chess"], 2, 3).finish(|_| 1);
    assert_eq!((drawn.games(), drawn.placings().0), (10, vec![1, 2]));

    let mut upset = TestRun::new(KNOCKOUT, &["chess"], 2, 3);
    upset.step(|_| 1);
    assert_eq!(upset.placings().0, [0, 0]);
    let upset = upset.finish(last_is_best);
    assert_eq!((upset.games(), upset.placings().0), (8, vec![2, 1]));
}

#[test]
fn a_withdrawal_is_a_walkover_and_undoes_no_result() {
    let mut cup = TestRun::new(KNOCKOUT, &["chess"], 4, 1);
    cup.tournament.engines[0].settings.withdrawn = true;
    let mut cup = cup.finish(last_is_best);
    assert_eq!(cup.groups(), [[1, 2], [2, 3]]);
    assert_eq!(cup.placings().0, [3, 3, 2, 1]);
    cup.tournament.engines[3].settings.withdrawn = true;
    assert_eq!(cup.placings().0, [3, 3, 2, 1]);
}

#[test]
fn adaptive_spends_its_budget_on_every_configuration_and_never_more() {
    for (engines, budget) in [(2, 4), (2, 101), (3, 57), (9, 300), (20, 31)] {
        let played = TestRun::new(adaptive(None, Some(budget)), &["chess", "cross-4p"], engines, 1);
        assert_eq!(played.history().games_to_come().unwrap(), budget);
        let played = played.finish(by_chance(budget));
        assert!((budget - 3..=budget).contains(&played.games()), "{} of {budget}", played.games());
        assert_eq!(played.matchups.iter().any(|matchup| matchup.board == 1), budget > 4);
    }
    let unlimited = TestRun::new(adaptive(None, None), &["chess"], 5, 3).finish(by_chance(1));
    assert_eq!(unlimited.games(), 60);
}

#[test]
fn adaptive_stops_at_the_first_step_that_reaches_its_target() {
    let (mut played, mut place) =
        (TestRun::new(adaptive(Some(60.0), None), &["chess"], 6, 1), by_chance(1));
    let mut errors = Vec::new();
    while played.step(&mut place) {
        let ratings = played.history().ratings().engines;
        errors.push(ratings.iter().map(|rating| rating.error.unwrap()).fold(0.0, f64::max));
    }
    assert_eq!(errors.iter().position(|&error| error <= 60.0), Some(errors.len() - 1));
    assert_eq!(played.remark, None);
}

#[test]
fn adaptive_says_why_it_ends_short_of_its_target() {
    let hopeless = TestRun::new(adaptive(Some(5.0), None), &["chess"], 3, 1).finish(first_is_best);
    assert!((450..1_000).contains(&hopeless.games()), "{}", hopeless.games());
    assert!(hopeless.remark.unwrap().starts_with("gave up"));
    let short = TestRun::new(adaptive(Some(5.0), Some(20)), &["chess"], 3, 1).finish(by_chance(1));
    assert!(short.remark.unwrap().starts_with("`max_games` came before"));
}

#[test]
fn a_ladder_plays_a_newcomer_until_its_rating_settles_and_then_rests() {
    let ladder = Format::Ladder { target_error: 60.0, max_games: 1_000, threads: 1, memory_mb: 64 };
    for engines in [0, 1] {
        assert_eq!(
            TestRun::new(ladder.clone(), &["chess"], engines, 1).finish(by_chance(1)).games(),
            0
        );
    }
    let mut played = TestRun::new(ladder, &["chess", "cross-4p"], 9, 1).finish(by_chance(1));
    let before = played.matchups.len();
    played.tournament.engines.push(engine(9));
    assert!(played.step(by_chance(2)));
    assert!(played.groups()[before..].iter().all(|group| group.contains(&9)));

    let played = played.finish(by_chance(3));
    for rating in played.history().ratings().engines {
        let has_settled = rating.error.unwrap() <= 60.0 && rating.games < 1_000;
        assert!(has_settled && rating.group == 0, "{rating:?}");
    }
}

#[test]
fn engines_that_reached_max_games_among_themselves_still_meet_the_rest_of_a_ladder() {
    let ladder = Format::Ladder { target_error: 10.0, max_games: 6, threads: 1, memory_mb: 64 };
    let mut played = TestRun::new(ladder, &["chess"], 2, 1).finish(by_chance(1));
    let withdraw_first_two = |played: &mut TestRun, withdrawn| {
        played.tournament.engines[..2].iter_mut().for_each(|it| it.settings.withdrawn = withdrawn);
    };
    withdraw_first_two(&mut played, true);
    played.tournament.engines.extend([2, 3, 4].map(engine));
    let mut played = played.finish(by_chance(2));
    withdraw_first_two(&mut played, false);
    let ratings = played.finish(by_chance(3)).history().ratings();
    assert!(ratings.engines.iter().all(|rating| rating.group == 0), "{:?}", ratings.engines);
}

#[test]
fn a_ladder_stops_at_max_games_for_a_rating_that_never_settles() {
    let ladder = Format::Ladder { target_error: 10.0, max_games: 50, threads: 1, memory_mb: 64 };
    let mut played = TestRun::new(ladder, &["chess"], 2, 1).finish(first_is_best);
    let before = played.games();
    played.tournament.engines.push(engine(2));
    assert_eq!(played.finish(first_is_best).games() - before, 50);
}

#[test]
fn two_engines_play_the_openings_in_order_in_every_format() {
    let ladder = Format::Ladder { target_error: 10.0, max_games: 90, threads: 1, memory_mb: 64 };
    for format in [Format::Swiss, KNOCKOUT, adaptive(None, Some(90)), ladder] {
        let numbers =
            TestRun::new(format.clone(), &["chess"], 2, 9).finish(|_| 1).opening_numbers();
        assert!(numbers.len() >= 9);
        assert_eq!(numbers, Vec::from_iter(0..numbers.len() as u64), "{format:?}");
    }
}

#[test]
fn the_matches_of_a_knockout_spread_over_the_book() {
    let mut numbers =
        TestRun::new(KNOCKOUT, &["chess"], 4, 3).finish(first_is_best).opening_numbers();
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(0..9));
}

#[test]
fn the_round_policy_gives_a_swiss_round_and_a_knockout_stage_the_same_openings() {
    let numbers = |format| {
        let mut played = TestRun::new(format, &["chess"], 4, 2);
        played.tournament.boards[0].opening_policy = rookery_tournament::OpeningPolicy::Round;
        while played.step(first_is_best) {}
        played.opening_numbers()
    };
    assert_eq!(numbers(Format::Swiss), [0, 0, 1, 1]);
    assert_eq!(numbers(KNOCKOUT), [0, 0, 1, 1, 2, 3]);
}

#[test]
fn adaptive_and_ladder_planners_work_one_step_ahead_but_never_past_their_limits() {
    let ladder = Format::Ladder { target_error: 1.0, max_games: 90, threads: 1, memory_mb: 64 };
    for (format, most_games) in [(adaptive(None, Some(240)), 240), (ladder, 4 * 90)] {
        let (mut trial, mut place) = (TestRun::new(format.clone(), &["chess"], 4, 1), by_chance(1));
        let (mut earlier_jobs, mut steps_ahead) = (0, 0);
        while trial.step(&mut place) {
            let ahead =
                |jobs| History { tallies: &trial.tallies[..jobs], ..trial.history() }.step_ahead();
            assert_eq!(ahead(earlier_jobs.max(1) - 1), None, "an earlier batch is incomplete");
            if let Some(step) = ahead(earlier_jobs) {
                assert!(step.batches[0].end() <= most_games);
                steps_ahead += 1;
            }
            earlier_jobs = trial.tallies.len();
        }
        assert!(steps_ahead >= 2, "{steps_ahead} steps of {format:?} were planned ahead");
    }
}
