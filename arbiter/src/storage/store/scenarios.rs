//! Storing, voiding and suspending, against a real store of each kind.

use rookery_proto::v1::State;
use rookery_rules::Termination;
use rookery_tournament::{Tournament, TournamentId, Transcript};

use super::examples::{Backend, on_both_databases};
use super::value::{Columns, Decode, Value};
use super::*;
use crate::model::schedule::examples::{schedule, tournament};
use crate::model::verify::examples::{fools_mate, forfeit, transcript};

struct TestStore {
    store: Store,
    id: TournamentId,
    _folder: tempfile::TempDir,
}

impl TestStore {
    async fn new(backend: Backend, tournament: Tournament) -> Self {
        let (store, folder) = backend.empty_store().await;
        let schedule = schedule(tournament, vec![]);
        let id = schedule.id;
        store.write(move |tx| tx.save(&schedule)).await.unwrap();
        Self { store, id, _folder: folder }
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction, Progress) -> Result<T, StoreError> + Send + 'static,
    ) -> T {
        let id = self.id;
        self.store.write(move |tx| work(tx, tx.progress(id)?.unwrap())).await.unwrap()
    }

    /// Stores games in one transaction, and returns which of them were new.
    async fn play(&self, games: Vec<(u64, &'static str, Transcript)>) -> Vec<bool> {
        self.with(move |tx, progress| {
            let schedule = tx.schedule(&progress)?;
            let start = &schedule.tournament.boards[0].configuration.start();
            let matchups: Vec<_> =
                games.iter().map(|game| schedule.matchup(game.0).unwrap()).collect();
            let played =
                games.iter().zip(&matchups).map(|(&(index, worker, ref transcript), matchup)| {
                    PlayedGame { matchup, index, start, transcript, worker }
                });
            let packed: Vec<_> = played.clone().map(|game| game.pack().unwrap()).collect();
            Ok(tx.insert_games(&schedule, &Vec::from_iter(played.zip(&packed)))?.is_new)
        })
        .await
    }

    async fn void(&self, worker: &'static str, limit: usize) -> u64 {
        self.with(move |tx, _| Ok(tx.void(&tx.games_by(worker, 0..1_000, limit)?)?.values().sum()))
            .await
    }

    /// The suspended engines, and the games planned.
    async fn outlook(&self) -> (Vec<usize>, u64) {
        self.with(|tx, progress| {
            let suspended = tx.schedule(&progress)?.suspended.iter().copied().collect();
            Ok((suspended, progress.games_planned))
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

    async fn sums(&self) -> Vec<Vec<WholeRow>> {
        let queries = [
            "SELECT * FROM tallies ORDER BY 2, 3, 4",
            "SELECT * FROM endings ORDER BY 2",
            "SELECT * FROM faults ORDER BY 2, 3",
            "SELECT * FROM courses WHERE on_board + plies > 0",
            "SELECT games, games_planned FROM tournaments",
            "SELECT name, games, faults FROM workers WHERE games + faults > 0 ORDER BY 1",
        ];
        self.with(move |tx, _| queries.iter().map(|sql| tx.query(sql, &[])).collect()).await
    }
}

#[derive(Debug, PartialEq)]
struct WholeRow(Vec<Value>);

impl Decode for WholeRow {
    fn decode(columns: &mut Columns) -> Result<Self, StoreError> {
        Ok(Self(columns.collect()))
    }
}

/// Of two engines, the first forfeits the game of this index.
fn by_first(index: u64, worker: &str, reason: Termination) -> (u64, &str, Transcript) {
    (index, worker, forfeit(1 + index as usize % 2, reason, 3))
}

async fn after_a_void_every_sum_is_what_the_remaining_games_give(backend: Backend) {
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
        let (voided, rebuilt) =
            (TestStore::new(backend, entry.clone()).await, TestStore::new(backend, entry).await);
        voided.play(games.clone()).await;
        for game in games.into_iter().filter(|game| game.1 == "good") {
            rebuilt.play(vec![game]).await;
        }
        assert_ne!(voided.sums().await, rebuilt.sums().await);

        while voided.void("bad", 7).await > 0 {}
        assert_eq!(voided.sums().await, rebuilt.sums().await, "seed {seed}");
        assert_eq!(voided.repeats().await, rebuilt.repeats().await, "seed {seed}");
    }
}

async fn a_game_repeats_another_only_with_the_same_engines_seats_moves_and_result(
    backend: Backend,
) {
    let store = TestStore::new(backend, tournament(&["chess"], 3, 4)).await;
    let crash = |seat| forfeit(seat, Termination::Crash, 3);
    // A round has three pairs of games, so indexes that are six apart have the same seats.
    let games = [0, 1, 2, 6, 12].map(|index| (index, "w", fools_mate()));
    store.play(games.into_iter().chain([(4, "w", crash(1)), (10, "w", crash(2))]).collect()).await;
    assert_eq!(store.repeats().await, (7, 2, vec![3]));
}

async fn a_void_reopens_a_finished_tournament_and_no_cursor_is_used_again(backend: Backend) {
    let store = TestStore::new(backend, tournament(&["chess"], 2, 1)).await;
    store.play(vec![(0, "good", fools_mate()), (1, "bad", fools_mate())]).await;
    let since = |cursor| {
        store.with(move |tx, progress| {
            let (games, cursor) = tx.games_since(&*tx.schedule(&progress)?, cursor, 9)?;
            Ok((games.iter().map(|game| game.index).collect::<Vec<_>>(), cursor))
        })
    };
    assert_eq!(since(None).await, (vec![0, 1], 2));
    store.with(|tx, progress| tx.set_state(progress.id, State::Finished, None)).await;

    assert_eq!(store.void("bad", 9).await, 1);
    let progress = store.with(|_, progress| Ok(progress)).await;
    assert_eq!((progress.state, progress.revision, progress.games), (State::Running, 1, 1));
    assert_eq!(since(Some(2)).await, (vec![], 2));
    store.play(vec![(1, "good", fools_mate())]).await;
    assert_eq!(since(Some(2)).await, (vec![1], 3));
}

async fn only_an_unbroken_run_of_faults_suspends_and_a_resignation_is_none(backend: Backend) {
    use Termination::{Crash, Resignation, Time};
    let store =
        TestStore::new(backend, Tournament { max_faults: 2, ..tournament(&["chess"], 2, 10) })
            .await;
    let broken = [Crash, Resignation, Time].into_iter().zip(0..);
    store.play(broken.map(|(reason, index)| by_first(index, "w", reason)).collect()).await;
    assert_eq!(store.outlook().await, (vec![], 20));

    store.play(vec![by_first(3, "w", Crash), (4, "w", fools_mate())]).await;
    assert_eq!(store.outlook().await, (vec![0], 5));

    assert!(store.with(|tx, progress| tx.lift_suspensions(&progress)).await);
    store.play(vec![by_first(5, "w", Crash)]).await;
    assert_eq!(store.outlook().await, (vec![], 20));
}

async fn a_void_lifts_only_a_suspension_that_rests_on_its_games(backend: Backend) {
    let store =
        TestStore::new(backend, Tournament { max_faults: 2, ..tournament(&["chess"], 2, 10) })
            .await;
    let crash = |index, worker| by_first(index, worker, Termination::Crash);
    let games = vec![crash(0, "early"), (1, "a", fools_mate()), crash(2, "bad"), crash(3, "a")];
    store.play(games).await;
    store.void("early", 9).await;
    assert_eq!(store.outlook().await, (vec![0], 3));
    store.void("bad", 9).await;
    assert_eq!(store.outlook().await, (vec![], 20));
}

async fn a_second_report_of_a_game_changes_nothing(backend: Backend) {
    let store = TestStore::new(backend, tournament(&["chess"], 2, 2)).await;
    let crash = forfeit(2, Termination::Crash, 3);
    let both = vec![(1, "w", crash.clone()), (1, "w", fools_mate())];
    assert_eq!(store.play(both).await, [true, false]);
    assert_eq!(store.play(vec![(1, "w", fools_mate())]).await, [false]);
    let check = store.with(move |tx, progress| {
        let games = tx.games(&*tx.schedule(&progress)?, 0, 10)?;
        assert_eq!((progress.games, games.len(), &games[0].transcript), (1, 1, &crash));
        assert_eq!(games[0].engines, ["e1", "e0"]);
        assert_eq!(tx.terminations(progress.id)?, [("crash".into(), 1)].into());
        assert_eq!(tx.sums(progress.id)?.faults, [(0, "crash".into(), 1)]);
        Ok(())
    });
    check.await;
}

async fn tallies_pair_games_by_index_whatever_order_they_end_in(backend: Backend) {
    let store = TestStore::new(backend, tournament(&["chess"], 2, 2)).await;
    let tallies = || store.with(|tx, progress| tx.tallies(progress.id));
    for (index, sizes) in
        [(0, &[(1, 1)][..]), (2, &[(1, 2)]), (3, &[(1, 1), (2, 1)]), (1, &[(2, 2)])]
    {
        store.play(vec![(index, "w", fools_mate())]).await;
        let found: Vec<_> =
            tallies().await.iter().map(|tally| (tally.games.len(), tally.count)).collect();
        assert_eq!(found, sizes);
    }
    let pair = &tallies().await[0].games;
    assert_eq!((&pair[0].engines[..], &pair[0].places[..]), (&[0, 1][..], &[2, 1][..]));
    assert_eq!((&pair[1].engines[..], &pair[1].places[..]), (&[1, 0][..], &[2, 1][..]));
}

async fn any_text_can_be_stored_and_names_sort_by_their_bytes(backend: Backend) {
    let store = TestStore::new(backend, tournament(&["chess"], 2, 2)).await;
    let names = ["b", "Z", "é", "a'); DROP TABLE games; --?"];
    store.play((0..).zip(names).map(|(index, name)| (index, name, fools_mate())).collect()).await;
    let (workers, error) = store
        .with(|tx, progress| {
            tx.set_state(progress.id, State::Failed, Some("it wrote \0 and died"))?;
            Ok((tx.workers("", 9)?, tx.progress(progress.id)?.unwrap().error.unwrap()))
        })
        .await;
    let listed: Vec<_> = workers.iter().map(|worker| &worker.name).collect();
    assert_eq!(listed, [names[1], names[3], names[0], names[2]]);
    assert!(error.starts_with("it wrote ") && error.ends_with(" and died"), "{error}");
}

async fn a_failed_write_changes_nothing_and_the_next_one_works(backend: Backend) {
    let store = TestStore::new(backend, tournament(&["chess"], 2, 2)).await;
    let id = store.id;
    let failed = store.store.write(move |tx| {
        tx.set_state(id, State::Paused, None)?;
        tx.execute("INSERT INTO definitions VALUES (?, 'a second one')", &values![id])
    });
    assert!(matches!(failed.await, Err(StoreError::Query(_))));
    assert_eq!(store.with(|_, progress| Ok(progress.state)).await, State::Running);
}

on_both_databases!(
    after_a_void_every_sum_is_what_the_remaining_games_give,
    a_game_repeats_another_only_with_the_same_engines_seats_moves_and_result,
    a_void_reopens_a_finished_tournament_and_no_cursor_is_used_again,
    only_an_unbroken_run_of_faults_suspends_and_a_resignation_is_none,
    a_void_lifts_only_a_suspension_that_rests_on_its_games,
    a_second_report_of_a_game_changes_nothing,
    tallies_pair_games_by_index_whatever_order_they_end_in,
    any_text_can_be_stored_and_names_sort_by_their_bytes,
    a_failed_write_changes_nothing_and_the_next_one_works,
);
