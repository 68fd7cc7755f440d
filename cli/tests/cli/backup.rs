//! `rookery backup` and `rookery restore`.

use std::{fs, io::Read, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::support::{
    Arena, Folder, assert_each_game_once_and_no_forfeit, gated, play_until, randoms,
};

type Entries = Vec<(String, Vec<u8>)>;

/// A folder in which `run` has played two games, with their backup in `b`.
fn backed_up() -> Folder {
    let folder = Folder::new();
    folder.write("t.toml", randoms("configurations = ['chess']", &["a", "b"]));
    folder.run(&["run", "t.toml", "--games", "before.jsonl"]).ok();
    folder.run(&["backup", "b"]).ok();
    folder
}

fn names(folder: &Folder, within: &str) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder.path(within))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| !name.ends_with(".out") && !name.ends_with(".err"))
        .collect();
    names.sort();
    names
}

fn mode(folder: &Folder, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().permissions().mode() & 0o777
}

fn unpacked(archive: &[u8]) -> Entries {
    let mut archive = tar::Archive::new(zstd::Decoder::new(archive).unwrap());
    let entries = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().display().to_string(), content)
    });
    entries.collect()
}

fn repacked(archive: &[u8], change: impl FnOnce(&mut Entries)) -> Vec<u8> {
    let mut entries = unpacked(archive);
    change(&mut entries);
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        // By hand, since the library refuses to write a name with `..`.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, &content[..]).unwrap();
    }
    zstd::encode_all(&archive.into_inner().unwrap()[..], 1).unwrap()
}

#[test]
#[ignore = "needs Redis"]
fn a_restored_arbiter_goes_on_beside_the_first_in_the_same_redis() {
    let first = Arena::on_sqlite("15");
    let id = first.submit(&gated(&first));
    let _worker = first.worker("early", &["--no-sandbox"]);
    play_until(&first, 5);
    first.status_when(&id, |status| status["games"] == 5);
    let before = first.games(&id);

    let mut second = Arena::empty("15");
    let token = first.folder.path("rookery-data/tokens/admin").display().to_string();
    second.folder.run(&["backup", "b", "--arbiter", &first.address, "--token-file", &token]).ok();
    assert_eq!(mode(&second.folder, "b"), 0o600);
    second.folder.run(&["restore", "b", "--keep-tokens"]).ok();
    assert_eq!(second.folder.read("rookery-data/tokens/admin"), fs::read_to_string(token).unwrap());
    assert_eq!(mode(&second.folder, "rookery-data/tokens/admin"), 0o600);
    second.queue_flags.clone_from(&first.queue_flags);
    second.start_arbiter();
    assert_eq!(second.games(&id), before);

    // The first arbiter's worker holds game 5. With a shared queue, the second's could not get it.
    first.folder.write("started", "").write("gate", "0");
    let _late = second.worker("late", &["--no-sandbox"]);
    play_until(&first, 0);
    let keys = first.tell_redis("KEYS *:jobs");
    assert_eq!(keys.lines().filter(|key| key.contains(&id)).count(), 2, "{keys}");
    first.folder.write("gate", "999");
    for (arena, worker) in [(&first, "early"), (&second, "late")] {
        arena.status_when(&id, |status| status["state"] == "finished");
        let games = arena.games(&id);
        assert_each_game_once_and_no_forfeit(&games);
        assert_eq!(games[..5], before);
        assert!(games[5..].iter().all(|game| game["worker"] == worker));
    }
}

#[test]
fn a_backup_taken_from_a_folder_while_games_are_stored_is_of_one_moment() {
    let live = Arena::on_sqlite("15");
    let id = live.submit(&randoms("configurations = ['chess']\nrounds = 1000000", &["a", "b"]));
    let _worker = live.worker("w", &[]);
    live.status_when(&id, |status| status["games"].as_u64() > Some(2));
    let mut copy = Arena::empty("15");
    let data = live.folder.path("rookery-data").display().to_string();
    let written = copy.folder.run(&["backup", "b", "--data", &data, "--json"]).ok().json();
    let bytes = copy.folder.path("b").metadata().unwrap().len();
    assert_eq!(written, json!({ "file": "b", "bytes": bytes }));
    live.tournament(&["pause", &id]).ok();

    copy.folder.run(&["restore", "b"]).ok();
    copy.queue_flags.clear();
    copy.start_arbiter();
    let (games, all) = (copy.games(&id), live.games(&id));
    assert!(games.len() > 2 && games.iter().all(|game| all.contains(game)));
    assert_eq!(copy.status_when(&id, |status| status["state"] == "running")["games"], games.len());
}

#[test]
fn the_folder_of_a_run_is_backed_up_with_no_arbiter() {
    let folder = backed_up();
    let entries = unpacked(&fs::read(folder.path("b")).unwrap());
    let mut held: Vec<_> = entries.iter().map(|(name, _)| name).collect();
    held.sort();
    assert_eq!(held, ["rookery-backup", "rookery.db", "tokens/admin", "tokens/worker"]);
    folder.run(&["backup", "b"]).ok();
    folder.run(&["restore", "b", "--data", "new/place"]).ok();
    assert_eq!(names(&folder, "new/place"), ["files", "lock", "rookery.db", "tokens"]);
    folder.run(&["run", "t.toml", "--data", "new/place", "--games", "after.jsonl"]).ok();
    assert_eq!(folder.read("after.jsonl"), folder.read("before.jsonl"));
}

#[test]
fn a_backup_that_fails_leaves_every_file_as_it_was() {
    let (arena, folder) = (Arena::on_sqlite("15"), backed_up());
    let before = (names(&folder, ""), fs::read(folder.path("b")).unwrap());
    let token = arena.folder.path("rookery-data/tokens/worker").display().to_string();
    folder
        .run(&["backup", "b", "--arbiter", &arena.address, "--token-file", &token])
        .fails(1, &["needs the admin token"]);
    folder.run(&["backup", "b", "--data", "nowhere"]).fails(2, &["nowhere holds no store"]);
    folder.run(&["backup", "nowhere/b"]).fails(2, &["cannot write in nowhere"]);
    folder.run(&["backup", "rookery-data"]).fails(2, &["is no plain file"]);
    folder.run(&["backup", "rookery-data/rookery.db"]).fails(2, &["is part of a store"]);
    let limited = format!("ulimit -f 100; exec '{}' backup b", crate::support::ROOKERY);
    folder.start_program("sh", &["-c", &limited]).wait().fails(1, &["cannot make the backup"]);
    assert_eq!((names(&folder, ""), fs::read(folder.path("b")).unwrap()), before);
}

#[test]
fn restoring_refuses_a_folder_that_is_in_use_or_holds_a_store() {
    let (arena, folder) = (Arena::on_sqlite("15"), backed_up());
    let archive = folder.path("b").display().to_string();
    let token = arena.folder.read("rookery-data/tokens/admin");
    arena.folder.run(&["restore", &archive]).fails(1, &["in use"]);
    assert_eq!(arena.folder.read("rookery-data/tokens/admin"), token);
    folder.run(&["restore", "b"]).fails(2, &["already holds a store", "--data"]);
    folder.write("half/rookery.db-wal", "log");
    folder.run(&["restore", "b", "--data", "half"]).fails(2, &["already holds a store"]);
    assert_eq!(names(&folder, "half"), ["rookery.db-wal"]);
}

#[test]
fn an_archive_that_fails_a_check_leaves_nothing_behind() {
    let folder = backed_up();
    let good = fs::read(folder.path("b")).unwrap();
    let flipped = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 1;
        bytes
    };
    let with = |name: String| repacked(&good, |entries| entries.push((name, b"x".into())));
    let cases = [
        (Vec::new(), "not a backup"),
        (b"name = 'open'".to_vec(), "not a backup"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (good[..good.len() - 1].to_vec(), "damaged"),
        (flipped(good.len() / 2), "damaged"),
        (flipped(good.len() - 1), "damaged"),
        (with(format!("files/{}", "0".repeat(64))), "does not match its hash"),
        (with("tokens/../../outside".into()), "does not belong"),
        (with("rookery.db".into()), "does not belong"),
        (repacked(&good, |entries| drop(entries.remove(1))), "holds no store"),
        (repacked(&good, |entries| entries[0].1 = b"2\n".into()), "later version"),
        // Bytes 60 to 63 of a SQLite file are its `user_version`.
        (repacked(&good, |entries| entries[1].1[62] = 1), "later version"),
        (repacked(&good, |entries| entries[1].1[16_384..24_576].fill(7)), "integrity check"),
    ];
    folder.write("kept/notes", "mine");
    let before = names(&folder, "");
    for (archive, words) in cases {
        folder.write("b", archive);
        for data in ["new/place", "kept"] {
            folder.run(&["restore", "b", "--data", data]).fails(2, &["cannot restore b", words]);
        }
        assert_eq!(names(&folder, ""), before);
        assert_eq!(names(&folder, "kept"), ["notes"]);
    }
}
