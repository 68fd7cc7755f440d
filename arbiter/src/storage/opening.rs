//! Opening an arbiter's store and uploads, on SQLite or on PostgreSQL.

use std::fs::File;
use std::path::Path;

use rookery_files::BookLibrary;

use super::file_cache::FileCache;
use super::files::Files;
use super::folder::{
    FolderError, UNUSED, has_store, has_unused_store, lock_folder, private_database, unusable,
};
use super::store::postgres::{DatabaseError, MemberSettings, Membership, Postgres};
use super::store::{Store, StoreError, new_arbiter_id};

pub struct Storage {
    pub store: Store,
    pub files: Files,
    pub books: BookLibrary,
    /// With SQLite, the lock that keeps other arbiters out of the data folder.
    _lock: Option<File>,
}

/// An arbiter's place among those that share a PostgreSQL database.
pub struct JoinedDatabase {
    pub postgres: Postgres,
    pub arena_id: String,
    pub arbiter_id: String,
}

impl JoinedDatabase {
    /// Migrates the database, and becomes one of its live arbiters.
    pub async fn join(
        postgres: Postgres,
        settings: MemberSettings,
    ) -> Result<(Self, Membership), DatabaseError> {
        let join = tokio::task::spawn_blocking(move || {
            let (arena_id, arbiter_id) =
                (postgres.migrate()?, new_arbiter_id().map_err(StoreError::from)?);
            let (membership, postgres) =
                Membership::join(&postgres, &arena_id, arbiter_id.clone(), settings)?;
            Ok((Self { postgres, arena_id, arbiter_id }, membership))
        });
        join.await.map_err(StoreError::from)?
    }
}

impl Storage {
    /// Takes the data folder, and brings its store up to date. `books` replaces the uploaded books.
    pub fn on_sqlite(data: &Path, books: Option<BookLibrary>) -> Result<Self, FolderError> {
        let _lock = Some(lock_folder(data)?);
        if has_unused_store(data) {
            return Err(FolderError::StoreIsUnused(data.to_owned()));
        }
        let database = private_database(data).map_err(unusable(data))?;
        let files = Files::open(data).map_err(unusable(data))?;
        let books = books.unwrap_or_else(|| files.books());
        let store = Store::open(&database, books.clone()).map_err(unusable(&database))?;
        Ok(Self { store, files, books, _lock })
    }

    pub fn on_postgres(data: &Path, database: &JoinedDatabase) -> Result<Self, FolderError> {
        let JoinedDatabase { postgres, arbiter_id, .. } = database;
        if has_store(data) {
            File::create(data.join(UNUSED)).map_err(unusable(data))?;
            tracing::warn!(
                "the SQLite store in {} is not used; `backup` and `restore --database` move one to PostgreSQL",
                data.display()
            );
        }
        let files = Files::cached(FileCache::open(data, postgres).map_err(unusable(data))?);
        let books = files.books();
        let store = Store::on_postgres(postgres.clone(), arbiter_id.clone(), books.clone());
        Ok(Self { store, files, books, _lock: None })
    }
}
