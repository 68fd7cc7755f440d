//! Who is shown what a bot writes.

use super::{BOT, DUEL, json, owners::with_authors, worker};

/// A bot that passes admission, and prints its secrets only at the clock of [`DUEL`].
fn talkative_bot() -> String {
    let cases = r#"case ["go", "wtime", time, *_] if 20_000 < int(time) < 32_000 and "1000" in line.split():
            print("private stderr", file=sys.stderr, flush=True)
            print("bestmove private", flush=True)
        case ["go", *words]:"#;
    BOT.replace(r#"case ["go", *words]:"#, cases)
}

#[test]
#[ignore = "needs Python"]
fn a_forfeit_quotes_a_bot_only_to_its_owner_and_the_admin() {
    let arena = with_authors();
    let _worker = worker(&arena);
    arena.folder.write("bot/bot.py", talkative_bot());
    json(&arena, "submit bot --name mine --wait --token-file ann");
    let unregistered =
        DUEL.replace("registered = 'mine'", "command = 'python3 bot/bot.py'\nlegal_moves = true");
    for (file, sponsor) in [(DUEL, "bob"), (&unregistered, "ann")] {
        arena.folder.write("t.toml", format!("max_faults = 1\n{file}"));
        let submit = ["submit", "t.toml", "--wait", "--json", "--token-file", sponsor];
        let status = arena.tournament(&submit).ok().json();
        let text = status.to_string();
        assert!(text.contains("illegal-move in game") && !text.contains("private"), "{text}");

        let id = status["id"].as_str().unwrap();
        for (token, is_shown) in [
            ("ann", true),
            ("rookery-data/tokens/admin", true),
            ("bob", false),
            ("rookery-data/tokens/worker", false),
        ] {
            let games = arena.tournament(&["games", id, "--token-file", token]).ok().stdout;
            assert!(games.contains("illegal-move"), "{games}");
            assert_eq!(games.contains("private"), is_shown, "{token}: {games}");
        }
    }
}
