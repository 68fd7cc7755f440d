//! Bad input names its place and its hint, before any game is played.

use crate::support::{Folder, ROOKERY};

const GOOD: &str = "\
configurations = ['chess']
time_control = 'depth=1'

[[engines]]
builtin = 'random'

[[engines]]
name = 'other'
builtin = 'greedy'
";

#[test]
fn each_mistake_in_a_tournament_file_names_its_line_and_hint() {
    let folder = Folder::new();
    folder.write(
        "ragged.toml",
        "rules = 'otherchess'\nboard = '''\n. . k .\n. . .\n. . . .\n. K . .\n'''",
    );
    folder.write("dos", "#!/bin/sh\r\n").write("plain", "").script("dies", "echo 'no net' >&2");
    let greedy = "builtin = 'greedy'";
    let cases: [(&str, &str, &[&str]); 22] = [
        ("'depth=1'", "10+0.1", &["t.toml:2:", "in quotes"]),
        (greedy, "builtin\u{a0}= 'greedy'", &["t.toml:9:", "no-break space"]),
        (greedy, "command = './dos'", &["t.toml:9:", "Windows line ends"]),
        (greedy, "command = './missing'", &["t.toml:9:", "\"other\"", "./missing", "build it"]),
        (greedy, "command = 'no-such-engine'", &["t.toml:9:", "PATH"]),
        (greedy, "command = './plain'", &["t.toml:9:", "chmod +x"]),
        (greedy, "command = []", &["t.toml:9:", "empty"]),
        (greedy, "command = './dies'\nfiles = ['a.nnue']", &["t.toml:10:", "a.nnue"]),
        (greedy, "command = './dies'", &["\"other\"", "no net"]),
        (greedy, "comand = './dies'", &["t.toml:9:", "`comand`", "did you mean `command`?"]),
        (greedy, "builtin = 'gready'", &["t.toml:9:", "did you mean `greedy`?"]),
        (greedy, "builtin = 'greedy'\nrounds = 2", &["t.toml:10:", "move it above"]),
        (
            greedy,
            "builtin = 'greedy'\noptions = { Seed = \"1\\nquit\" }",
            &["t.toml:7:", "one line"],
        ),
        (greedy, "", &["t.toml:7:", "`command"]),
        ("'other'", "'random'", &["t.toml:7:", "its own `name`"]),
        ("time_control", "time_contol", &["t.toml:2:", "did you mean `time_control`?"]),
        ("'depth=1'", "'10+x'", &["t.toml:2:", "\"10+x\"", "\"10+0.1\""]),
        ("'depth=1'", "'depth=1'\nrounds = -1", &["t.toml:3:", "whole number"]),
        ("time_control = 'depth=1'", "", &["t.toml:", "`time_control` is missing"]),
        ("'chess'", "'allthewy'", &["t.toml:1:", "did you mean `alltheway`?"]),
        ("'chess'", "'ragged.toml'", &["ragged.toml:4:"]),
        ("'chess'", "{ board = 'chess', round = 2 }", &["t.toml:1:", "did you mean `rounds`?"]),
    ];
    for (old, new, words) in cases {
        let reply =
            folder.write("t.toml", GOOD.replace(old, new)).run(&["run", "t.toml"]).fails(2, words);
        assert!(reply.stdout.is_empty() && !folder.path("rookery-data").exists(), "{new}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused_by_that_limit() {
    let folder = Folder::new();
    folder
        .write("t.toml", format!("{GOOD}#{}", "-".repeat(4 << 20)))
        .run(&["run", "t.toml"])
        .fails(2, &["4 MiB"]);
    let crowd: String = (0..9_999)
        .map(|number| format!("[[engines]]\nname = '{number}'\nbuiltin = 'random'\n"))
        .collect();
    folder.write("t.toml", format!("{GOOD}{crowd}")).run(&["run", "t.toml"]).fails(2, &["10,000"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let plan =
        |bytes: &[u8]| folder.write("t.toml", bytes).run(&["run", "t.toml", "--dry-run", "--json"]);
    let windows = format!("\u{feff}{}", GOOD.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = plan(GOOD.as_bytes()).ok().json();
    for bytes in [windows.as_bytes(), &utf16, GOOD.replace('\n', "\r").as_bytes()] {
        assert_eq!(plan(bytes).ok().json(), expected);
    }
    assert_eq!(plan(&[GOOD.as_bytes(), b"\n# caf\xe9"].concat()).ok().json(), expected);
}

#[test]
fn paths_are_relative_to_the_file_and_an_engine_starts_in_its_dir() {
    let folder = Folder::new();
    folder
        .write("event/bots/net", "")
        .script("event/bots/my bot", &format!("test -e net && exec '{ROOKERY}' bot random"));
    for engine in ["command = './my bot'", "command = ['bots/my bot']", "command = \"sh 'my bot'\""]
    {
        folder.write(
            "event/t.toml",
            GOOD.replace("builtin = 'greedy'", &format!("{engine}\ndir = 'bots'")),
        );
        folder.run(&["run", "event/t.toml", "--dry-run"]).ok();
    }
}

#[test]
fn several_rounds_from_one_position_get_a_warning() {
    let folder = Folder::new();
    let reply = folder
        .write("t.toml", format!("rounds = 2\n{GOOD}"))
        .run(&["run", "t.toml", "--dry-run"])
        .ok();
    assert!(reply.stderr.contains("random_plies"), "{}", reply.stderr);
}

#[test]
fn an_export_that_cannot_be_written_is_refused_first() {
    let folder = Folder::new();
    folder
        .write("t.toml", GOOD)
        .run(&["run", "t.toml", "--pgn", "nowhere/g.pgn"])
        .fails(2, &["nowhere/g.pgn"]);
    folder.run(&["run", "t.toml", "--pgn", "./t.toml"]).fails(2, &["a file of its own"]);
    folder.run(&["run", "t.toml", "--pgn", "x", "--games", "./x"]).fails(2, &["a file of its own"]);
    assert_eq!(folder.read("t.toml"), GOOD);
}

#[test]
fn an_unreachable_redis_is_named_without_its_password() {
    let folder = Folder::new();
    let url = format!("redis+unix://{}?pass=hunter2", folder.path("no-redis").display());
    let reply = folder
        .run(&["arbiter", "--listen", "127.0.0.1:0", "--redis", &url])
        .fails(1, &["Redis", "no-redis", "redis-server"]);
    assert!(!reply.stderr.contains("hunter2"));
}
