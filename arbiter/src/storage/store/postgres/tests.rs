//! Several arbiters' stores on one database.

use std::time::Duration;

use rookery_proto::v1::State;
use tokio::task::block_in_place;

use super::DatabaseError;
use crate::model::schedule::examples::{schedule, tournament};
use crate::storage::store::examples::TestDatabase;
use crate::storage::store::{StoreError, values};

const LONG_LEASE: Duration = Duration::from_secs(3_600);

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_frozen_planner_loses_its_transaction_and_its_term() {
    let database = TestDatabase::new().await;
    let (second, mut membership) = database.arbiter(LONG_LEASE).await;
    let (first, _never_renewed) = database.arbiter(Duration::from_secs(1)).await;
    let schedule = schedule(tournament(&["chess"], 2, 1), vec![]);
    let id = schedule.id;
    let old_term = first.write(move |tx| tx.save(&schedule).and_then(|()| tx.claim(id))).await;

    let ((freeze, is_frozen), (thaw, is_thawed)) =
        (tokio::sync::oneshot::channel(), std::sync::mpsc::channel());
    let frozen = first.write(move |tx| {
        tx.set_state(id, State::Cancelled, None)?;
        freeze.send(()).unwrap();
        is_thawed.recv().map_err(StoreError::damaged)
    });
    let take_over = async {
        is_frozen.await.unwrap();
        let writer = second.clone();
        let claim = tokio::spawn(async move { writer.write(move |tx| tx.claim(id)).await });
        while !claim.is_finished() {
            block_in_place(|| membership.renew(true)).unwrap();
        }
        thaw.send(()).unwrap();
        claim.await.unwrap().unwrap()
    };
    let (frozen, new_term) = tokio::join!(frozen, take_over);

    assert!(matches!(frozen, Err(StoreError::Unreachable { .. })), "{frozen:?}");
    assert_ne!(new_term.unwrap(), old_term.unwrap().unwrap());
    let seen_by_first = first.write(move |tx| {
        Ok::<_, StoreError>((tx.own_term(id)?, tx.claim(id)?, tx.progress(id)?.unwrap().state))
    });
    assert_eq!(seen_by_first.await.unwrap(), (None, None, State::Running));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_running_arbiter_writes_nothing_once_a_later_version_has_migrated() {
    let (store, mut membership) = TestDatabase::new().await.arbiter(LONG_LEASE).await;
    let migrate =
        store.write(|tx| tx.execute("UPDATE schema_version SET version = ?", &values![99_u32]));
    migrate.await.unwrap();
    assert!(matches!(store.write(|tx| tx.touch()).await, Err(StoreError::TooNew)));
    assert!(matches!(block_in_place(|| membership.renew(true)), Err(DatabaseError::TooNew)));
}
