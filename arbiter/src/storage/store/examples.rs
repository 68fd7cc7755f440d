//! Empty stores for tests, on either database.

use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio_postgres::NoTls;

use super::postgres::{MemberSettings, Membership, Postgres};
use super::{Store, new_arbiter_id};

#[derive(Clone, Copy)]
pub enum Backend {
    Sqlite,
    Postgres,
}

/// Makes two tests of each named function, which takes a [`Backend`].
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod on_sqlite {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test($crate::storage::store::examples::Backend::Sqlite).await;
            }
        )*}
        mod on_postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                super::$test($crate::storage::store::examples::Backend::Postgres).await;
            }
        )*}
    };
}
pub(crate) use on_both_databases;

impl Backend {
    /// The store lasts as long as the folder.
    pub async fn empty_store(self) -> (Store, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let store = match self {
            Self::Sqlite => Store::open(&folder.path().join("db"), Default::default()).unwrap(),
            Self::Postgres => TestDatabase::new().await.arbiter(Duration::from_secs(3_600)).await.0,
        };
        (store, folder)
    }
}

/// A new database on the server that `scripts/test` has started.
pub struct TestDatabase {
    pub postgres: Postgres,
}

impl TestDatabase {
    pub async fn new() -> Self {
        let url = std::env::var("ROOKERY_TEST_POSTGRES")
            .expect("scripts/test names its PostgreSQL in ROOKERY_TEST_POSTGRES");
        let (client, connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
        tokio::spawn(connection);
        let name = format!("test_{}", new_arbiter_id().unwrap());
        client.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        Self { postgres: Postgres::new(&format!("{url}&dbname={name}")).unwrap() }
    }

    /// Joins the arena as one more arbiter.
    pub async fn arbiter(&self, lease: Duration) -> (Store, Membership) {
        let postgres = self.postgres.clone();
        let join = spawn_blocking(move || {
            let (arena_id, id) = (postgres.migrate().unwrap(), new_arbiter_id().unwrap());
            let (membership, postgres) = Membership::join(
                &postgres,
                &arena_id,
                id.clone(),
                MemberSettings { uses_redis: true, private: false, lease },
            )
            .unwrap();
            (Store::on_postgres(postgres, id, Default::default()), membership)
        });
        join.await.unwrap()
    }
}
