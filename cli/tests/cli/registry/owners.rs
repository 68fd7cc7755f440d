//! What one author may do with another's bot.

use super::{DUEL, LADDER, arena, engine, json, worker};
use crate::support::Arena;

/// Each token is in a file of its name.
pub(super) fn with_authors() -> Arena {
    let arena = arena();
    for name in ["ann", "bob"] {
        let create =
            ["token", "create", "--role", "author", "--name", name, "--arbiter", &arena.address];
        arena.folder.write(name, arena.folder.run(&create).ok().stdout);
    }
    arena
}

#[test]
#[ignore = "needs Python"]
fn another_author_can_play_against_a_bot_but_not_replace_move_tune_or_overhear_it() {
    let arena = with_authors();
    let _worker = worker(&arena);
    let ladder = arena.submit(LADDER);
    json(&arena, "submit bot --name mine --wait --token-file ann");
    for token in ["bob", "rookery-data/tokens/admin"] {
        let line = format!("submit bot --name mine --option A=1 --token-file {token}");
        engine(&arena, &line).fails(1, &["the name mine belongs to \"ann\""]);
    }
    for verb in ["enter", "retire"] {
        engine(&arena, &format!("{verb} mine@1 {ladder} --token-file bob"))
            .fails(1, &["only their own"]);
        json(&arena, &format!("{verb} mine@1 {ladder} --token-file ann"));
    }

    let submit = |more: &str, token| {
        arena.folder.write("t.toml", format!("{DUEL}{more}"));
        arena.tournament(&["submit", "t.toml", "--token-file", token])
    };
    submit("options = { A = 1 }", "bob").fails(1, &["drop its `options` and `init`"]);
    submit("init = ['dump']", "bob").fails(1, &["drop its `options` and `init`"]);
    submit("options = { A = 1 }", "ann").ok();
    submit("", "bob").ok();

    arena.folder.write("crash.py", "raise SystemExit('private words')");
    let own = engine(&arena, "submit crash.py --name crash --wait --token-file ann").fails(1, &[]);
    assert!(own.stdout.contains("private words"), "{own:?}");
    let seen = json(&arena, "show crash --token-file bob");
    assert_eq!((&seen["state"], &seen["check"]["verdict"]), (&json!("rejected"), &json!("fail")));
    assert!(!seen.to_string().contains("private words"), "{seen}");
}

#[test]
fn an_author_is_held_to_their_quotas_and_to_four_admissions_at_once() {
    let mut arena = with_authors();
    arena.queue_flags = vec!["--author-upload-mb".into(), "1".into()];
    arena.start_arbiter();
    arena.folder.write("large.py", vec![b'#'; 2 << 20]);
    engine(&arena, "submit large.py --name large --token-file ann").fails(2, &["quota of 1 MiB"]);
    engine(&arena, "submit bot --name mine --threads 99 --token-file ann")
        .fails(2, &["number of threads"]);
    for number in 1..=4 {
        json(&arena, &format!("submit bot --name mine --option A={number} --token-file ann"));
    }
    engine(&arena, "submit bot --name mine --token-file ann").fails(1, &["4 of your versions"]);
    json(&arena, "submit bot --name his --token-file bob");
}
