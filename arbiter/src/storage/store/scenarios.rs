//! Voiding and suspending, against a real store.

use rookery_proto::v1::State;
use rookery_rules::Termination;
use rookery_tournament::{Tournament, Transcript};
use rusqlite::types::Value;

use super::*;
use crate::model::{
    schedule::examples::{schedule, tournament},
    verify::examples::{fools_mate, forfeit, transcript},
};

struct Bench {
    store: Store,
    id: TournamentId,
    _folder: tempfile::TempDir,
}

impl Bench {
    async fn new(tournament: Tournament) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db"), Library::default()).unwrap();
        let schedule = schedule(tournament, vec![]);
        let id = schedule.id;
        store.write(move |tx| tx.save(&schedule)).await.unwrap();
        Self { store, id, _folder: folder }
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx<'_>, Progress) -> Result<T, StoreError> + Send + 'static,
    ) -> T {
        let id = self.id;
        self.store.write(move |tx| work(tx, tx.progress(id)?.unwrap())).await.unwrap()
    }

    async fn play(&self, games: Vec<(u64, &'static str, Transcript)>) {
        self.with(move |tx, progress| {
            let schedule = tx.schedule(&progress)?;
            let start = &schedule.tournament.boards[0].configuration.start();
            for &(index, worker, ref transcript) in &games {
                let matchup = &schedule.matchup(index).unwrap();
                let game = Played { matchup, index, start, transcript, worker };
                assert!(tx.insert_game(&schedule, &game, &Packed::new(&game)?)?);
            }
            Ok(())
        })
        .await;
    }

    async fn void(&self, worker: &'static str, limit: usize) -> u64 {
        self.with(move |tx, _| Ok(tx.void(&tx.games_by(worker, 0..1_000, limit)?)?.values().sum()))
            .await
    }

    /// The suspended engines, and the games planned.
    async fn outlook(&self) -> (Vec<usize>, u64) {
        self.with(|tx, progress| {
            Ok((
                tx.schedule(&progress)?.suspended.iter().copied().collect(),
                progress.games_planned,
            ))
        })
        .await
    }

    /// How many games there are, how many repeat an earlier one, and each cluster's number of jobs.
    async fn repeats(&self) -> (u64, u64, Vec<u64>) {
        self.with(|tx, progress| {
            let (tallies, repeated) = tx.results(&*tx.schedule(&progress)?)?.into_clustered();
            let mut sizes = std::collections::BTreeMap::<_, u64>::new();
            for tally in &tallies {
                tally.cluster.inspect(|&cluster| *sizes.entry(cluster).or_default() += tally.count);
            }
            let games = tallies.iter().map(|tally| tally.count * tally.games.len() as u64).sum();
            Ok((games, repeated, sizes.into_values().collect()))
        })
        .await
    }

    async fn sums(&self) -> Vec<Vec<Vec<Value>>> {
        let queries = [
            "SELECT * FROM tallies",
            "SELECT * FROM endings",
            "SELECT * FROM faults",
            "SELECT * FROM courses WHERE on_board + plies > 0",
            "SELECT games, games_planned FROM tournaments",
            "SELECT name, games, faults FROM workers WHERE games + faults > 0",
        ];
        self.with(move |tx, _| {
            let row =
                |row: &rusqlite::Row<'_>| Ok((0..).map_while(|at| row.get(at).ok()).collect());
            queries.iter().map(|sql| tx.query(sql, [], row)).collect()
        })
        .await
    }
}

/// Of two engines, the first forfeits the game of this index.
fn by_first(
    index: u64,
    worker: &'static str,
    reason: Termination,
) -> (u64, &'static str, Transcript) {
    (index, worker, forfeit(1 + index as usize % 2, reason, 3))
}

#[tokio::test]
async fn after_a_void_every_sum_is_what_the_remaining_games_give() {
    let transcripts = [
        fools_mate(),
        transcript("e2e4 f7f6 d2d4 g7g5 d1h5", Termination::Checkmate, &[1, 2]),
        forfeit(1, Termination::Crash, 3),
        forfeit(2, Termination::Resignation, 3),
    ];
    for seed in 0..8u8 {
        let game = |turn: u8| {
            let dice = *blake3::hash(&[seed, turn]).as_bytes();
            let worker = ["good", "bad"][usize::from(dice[0] % 2)];
            (u64::from(turn) * 7 % 48, worker, transcripts[usize::from(dice[1] % 4)].clone())
        };
        let games: Vec<_> = (0..40).map(game).collect();
        let entry = tournament(&["chess"], 3, 8);
        let (voided, rebuilt) = (Bench::new(entry.clone()).await, Bench::new(entry).await);
        voided.play(games.clone()).await;
        rebuilt.play(games.into_iter().filter(|game| game.1 == "good").collect()).await;
        assert_ne!(voided.sums().await, rebuilt.sums().await);

        while voided.void("bad", 7).await > 0 {}
        assert_eq!(voided.sums().await, rebuilt.sums().await, "seed {seed}");
        assert_eq!(voided.repeats().await, rebuilt.repeats().await, "seed {seed}");
    }
}

#[tokio::test]
async fn a_game_repeats_another_only_with_the_same_engines_seats_moves_and_result() {
    let bench = Bench::new(tournament(&["chess"], 3, 4)).await;
    let crash = |seat| forfeit(seat, Termination::Crash, 3);
    // A round has three pairs of games, so indexes that are six apart have the same seats.
    let games = [0, 1, 2, 6, 12].map(|index| (index, "w", fools_mate()));
    bench.play(games.into_iter().chain([(4, "w", crash(1)), (10, "w", crash(2))]).collect()).await;
    assert_eq!(bench.repeats().await, (7, 2, vec![3]));
}

#[tokio::test]
async fn a_void_reopens_a_finished_tournament_and_no_cursor_is_used_again() {
    let bench = Bench::new(tournament(&["chess"], 2, 1)).await;
    bench.play(vec![(0, "good", fools_mate()), (1, "bad", fools_mate())]).await;
    let since = |cursor| {
        bench.with(move |tx, progress| {
            let (games, cursor) = tx.games_since(&*tx.schedule(&progress)?, cursor, 9)?;
            Ok((games.iter().map(|game| game.index).collect::<Vec<_>>(), cursor))
        })
    };
    assert_eq!(since(None).await, (vec![0, 1], 2));
    bench.with(|tx, progress| tx.set_state(progress.id, State::Finished, None)).await;

    assert_eq!(bench.void("bad", 9).await, 1);
    let progress = bench.with(|_, progress| Ok(progress)).await;
    assert_eq!((progress.state, progress.revision, progress.games), (State::Running, 1, 1));
    assert_eq!(since(Some(2)).await, (vec![], 2));
    bench.play(vec![(1, "good", fools_mate())]).await;
    assert_eq!(since(Some(2)).await, (vec![1], 3));
}

#[tokio::test]
async fn only_an_unbroken_run_of_faults_suspends_and_a_resignation_is_none() {
    use Termination::{Crash, Resignation, Time};
    let bench = Bench::new(Tournament { max_faults: 2, ..tournament(&["chess"], 2, 10) }).await;
    let broken = [Crash, Resignation, Time].into_iter().zip(0..);
    bench.play(broken.map(|(reason, index)| by_first(index, "w", reason)).collect()).await;
    assert_eq!(bench.outlook().await, (vec![], 20));

    bench.play(vec![by_first(3, "w", Crash), (4, "w", fools_mate())]).await;
    assert_eq!(bench.outlook().await, (vec![0], 5));

    assert!(bench.with(|tx, progress| tx.lift_suspensions(&progress)).await);
    bench.play(vec![by_first(5, "w", Crash)]).await;
    assert_eq!(bench.outlook().await, (vec![], 20));
}

#[tokio::test]
async fn a_void_lifts_only_a_suspension_that_rests_on_its_games() {
    let bench = Bench::new(Tournament { max_faults: 2, ..tournament(&["chess"], 2, 10) }).await;
    let crash = |index, worker| by_first(index, worker, Termination::Crash);
    bench
        .play(vec![crash(0, "early"), (1, "a", fools_mate()), crash(2, "bad"), crash(3, "a")])
        .await;
    bench.void("early", 9).await;
    assert_eq!(bench.outlook().await, (vec![0], 3));
    bench.void("bad", 9).await;
    assert_eq!(bench.outlook().await, (vec![], 20));
}
