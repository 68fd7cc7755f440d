use std::io::{Cursor, Write};
use std::{fs::File, process::Command};

use flate2::{Compression, write::GzEncoder};
use rookery_os::file::symlink;
use tar::EntryType::{self, Char, Link, Regular, Symlink};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;

const RUN: &str = "command = 'python3 bot.py'\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, content) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// Each entry has its content, or a link's target. Headers are filled in directly, since the
/// library refuses to write bad paths.
fn tar(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(path, kind, text) in entries {
        let (content, target) = if kind == Regular { (text, "") } else { ("", text) };
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for &(path, kind, text) in entries {
        if kind == Symlink {
            archive.add_symlink(path, text, SimpleFileOptions::default()).unwrap();
        } else {
            archive.start_file(path, SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
    }
    archive.finish().unwrap().into_inner()
}

fn load(path: &Path) -> Result<Engine, LoadError> {
    load_bot(path, "mine", None, &EngineSettings::default()).map(|bot| bot.engine)
}

fn load_archive(bytes: &[u8]) -> Result<Engine, LoadError> {
    let place = folder(&[]);
    fs::write(place.path().join("packed"), bytes).unwrap();
    load(&place.path().join("packed"))
}

fn paths(engine: &Engine) -> Vec<&str> {
    engine.as_bot().unwrap().files.iter().map(|file| file.path.as_str()).collect()
}

#[track_caller]
fn assert_refused(result: Result<Engine, LoadError>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_folder_and_its_archives_are_the_same_bot() {
    let place =
        folder(&[("bot.toml", RUN), ("bot.py", "x"), ("nets/a", "y"), (".git/config", "z")]);
    symlink("nets/a", place.path().join("net")).unwrap();
    let engine = load(place.path()).unwrap();
    assert_eq!(paths(&engine), ["bot.py", "bot.toml", "net", "nets/a"]);

    let entries = [
        ("top/net", Symlink, "nets/a"),
        ("./top/bot.toml", Regular, RUN),
        ("top/bot.py", Regular, "x"),
        ("top/nets/a", Regular, "y"),
        ("__MACOSX/top/._bot.py", Regular, ""),
    ];
    for packed in [tar(&entries), gzip(&tar(&entries)), zip(&entries)] {
        assert_eq!(load_archive(&packed).unwrap(), engine);
    }
}

#[test]
fn with_files_only_those_and_what_the_command_and_options_name_are_taken() {
    let manifest = format!("{RUN}files = ['book']\noptions = {{ Net = 'a.nnue' }}");
    let files =
        [("bot.py", ""), ("book", ""), ("a.nnue", ""), ("notes", ""), ("bot.toml", &manifest)];
    assert_eq!(paths(&load(folder(&files).path()).unwrap()), ["a.nnue", "book", "bot.py"]);
}

#[test]
fn a_bare_script_is_run_by_its_interpreter() {
    let place = folder(&[("a", "#!/usr/bin/env -S python3 -u\r\n"), ("b.py", ""), ("c.exe", "MZ")]);
    let command = |name| load(&place.path().join(name)).unwrap().as_bot().unwrap().command.clone();
    assert_eq!(command("a"), ["python3", "-u", "./a"]);
    assert_eq!(command("b.py"), ["python3", "./b.py"]);
    assert_refused(load(&place.path().join("c.exe")), "not a Linux program");
}

#[test]
fn an_archive_that_reaches_outside_is_refused_and_writes_nothing_there() {
    let outside = folder(&[("kept", "")]);
    let out = outside.path().to_str().unwrap();
    let (absolute, kept) = (format!("{out}/new"), format!("{out}/kept"));
    let climbing = format!("../{}/new", outside.path().file_name().unwrap().display());
    let cases: [(&[_], _); 7] = [
        (&[(climbing.as_str(), Regular, "x")], "has `..`"),
        (&[(&absolute, Regular, "x")], "is absolute"),
        (&[("a", Symlink, &kept)], "leads out"),
        (&[(".a", Symlink, "..")], "leads out"),
        (&[("a", Symlink, out), ("a/new", Regular, "x")], "leads out"),
        (&[("a", Symlink, out), ("a/new", Symlink, "kept")], "leads out"),
        (&[("d/up", Symlink, ".."), ("a", Symlink, "d/up/..")], "leads out"),
    ];
    for (entries, words) in cases {
        assert_refused(load_archive(&tar(entries)), words);
        assert_refused(load_archive(&zip(entries)), words);
    }
    assert_refused(load_archive(&zip(&[("..\\new", Regular, "x")])), "has `..`");
    assert_refused(load_archive(&tar(&[("a", Link, &kept)])), "leads out");
    assert_refused(load_archive(&tar(&[("a", Char, "")])), "is a device");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
}

#[test]
fn bytes_are_counted_as_they_are_unpacked() {
    // A hard link claims no size.
    let place = folder(&[]);
    let path = place.path().join("packed");
    fs::write(&path, tar(&[("a", Regular, "12345"), ("b", Link, "a")])).unwrap();
    assert!(archive::unpack(&path, 10).unwrap().is_some());
    assert!(archive::unpack(&path, 9).unwrap_err().to_string().contains("upload limit"));
}

#[test]
fn an_archive_that_is_cut_short_is_refused() {
    let long = "x".repeat(2_000);
    let entries = [("bot.toml", Regular, RUN), ("bot.py", Regular, &long)];
    for packed in [tar(&entries), gzip(&tar(&entries)), zip(&entries)] {
        assert_refused(load_archive(&packed[..packed.len() / 2]), "cannot unpack");
    }
}

#[test]
fn a_folder_with_a_link_out_a_pipe_or_too_much_is_refused() {
    let outside = folder(&[("kept", "")]);
    let refused = |spoil: &dyn Fn(&Path), words| {
        let place = folder(&[("bot.toml", RUN), ("bot.py", "")]);
        spoil(&place.path().join("odd"));
        assert_refused(load(place.path()), words);
    };
    refused(&|odd| symlink(outside.path(), odd).unwrap(), "leads out");
    refused(&|odd| symlink(".", odd).unwrap(), "cannot read");
    let make_pipe = |odd: &Path| Command::new("mkfifo").arg(odd).status().unwrap();
    refused(&|odd| assert!(make_pipe(odd).success()), "pipe or socket");
    refused(&|odd| File::create(odd).unwrap().set_len(512 << 20).unwrap(), "512 MiB");
}

#[test]
fn a_slip_in_the_manifest_is_named_with_its_line() {
    for (manifest, words) in [
        (
            format!("{RUN}legalmoves = true"),
            "bot.toml:2: unknown key `legalmoves`; did you mean `legal_moves`?",
        ),
        (format!("{RUN}ponder = true"), "bot.toml:2: unknown key `ponder`"),
        (format!("{RUN}[options]\nlegal_moves = true"), "bot.toml:2: `legal_moves` is no option"),
        (format!("{RUN}files = ['../x']"), "bot.toml:2: the path \"../x\" is absolute or has `..`"),
        ("command = 'python3 gone.py'".into(), "bot.toml:1: cannot read \"gone.py\""),
        ("command = '/bin/cat'".into(), "bot.toml:1: the path \"/bin/cat\" is absolute"),
    ] {
        let packed = tar(&[("bot.toml", Regular, &manifest), ("bot.py", Regular, "")]);
        assert_refused(load_archive(&packed), &format!("packed/{words}"));
    }
}
