//! Bots in many languages are built, admitted and played at the first try.

use serde_json::Value;

use super::{BOT, LADDER, MANIFEST, arena, engine, json, worker};
use crate::support::{Arena, Folder, eventually};

/// Submits the bot in the folder of this name, and returns its version once it is admitted.
#[track_caller]
fn admit(arena: &Arena, name: &str) -> Value {
    let reply = engine(arena, &format!("submit {name} --name {name} --wait --json"));
    assert_eq!(reply.status, Some(0), "{}{}", reply.stdout, reply.stderr);
    reply.json()
}

/// Writes the example bot, which first runs `code`.
fn python_bot(folder: &Folder, name: &str, code: &str) {
    folder
        .write(&format!("{name}/bot.py"), format!("{code}\n{BOT}"))
        .write(&format!("{name}/bot.toml"), MANIFEST);
}

/// Writes a starter bot, with a piece of one file replaced.
fn changed_starter(folder: &Folder, language: &str, file: &str, old: &str, new: &str) {
    folder.run(&["init", "--bot", language, language]).ok();
    let path = format!("{language}/{file}");
    assert!(folder.read(&path).contains(old));
    folder.write(&path, folder.read(&path).replace(old, new));
}

#[test]
#[ignore = "needs Python, pip and its index, Node, Java and g++"]
fn every_starter_bot_is_admitted_with_no_warning() {
    let arena = arena();
    let _worker = worker(&arena);
    for language in ["python", "javascript", "java", "cpp", "rust"] {
        arena.folder.run(&["init", "--bot", language, language]).ok();
        let check = &admit(&arena, language)["check"];
        assert_eq!(check["verdict"], "pass", "{language}: {check}");
    }
    for line in ["cpp", "cpp --sandbox"] {
        let line: Vec<_> =
            ["engine", "check", "--json"].into_iter().chain(line.split(' ')).collect();
        assert_eq!(arena.folder.run(&line).ok().json()["verdict"], "pass");
    }
    assert!(!arena.folder.path("cpp/bot").exists());
    arena.folder.run(&["init", "--bot", "rust", "cpp"]).fails(2, &["cpp/bot.toml exists"]);
}

#[test]
#[ignore = "needs Python, Node and Java"]
fn bots_that_use_their_runtimes_in_ordinary_ways_are_admitted() {
    let arena = arena();
    let (folder, _worker) = (&arena.folder, worker(&arena));
    changed_starter(
        folder,
        "javascript",
        "bot.js",
        "Math.floor(Math.random() * moves.length)",
        "require('crypto').randomInt(moves.length)",
    );
    let secure = r#"new java.security.SecureRandom(); static { java.util.logging.Logger.getGlobal().info("up"); }"#;
    changed_starter(folder, "java", "Bot.java", "new Random();", secure);
    folder.write(
        "java/bot.toml",
        folder.read("java/bot.toml").replace(" -XX:MaxRAMPercentage=60", "") + "memory_mb = 256",
    );
    python_bot(folder, "asyncio", "import asyncio\nasyncio.run(asyncio.sleep(0))");
    python_bot(
        folder,
        "pool",
        "import multiprocessing\nassert multiprocessing.Pool(2).map(abs, [-1]) == [1]",
    );
    python_bot(
        folder,
        "logs",
        "import tempfile\nprint('up', file=open('bot.log', 'a'))\ntempfile.mkdtemp()",
    );
    folder.write("shell/bot.toml", MANIFEST.replace("python3 bot.py", "sh bot.sh")).write(
        "shell/bot.sh",
        r#"while read -r line; do case $line in
            uci) echo uciok ;; isready) echo readyok ;; go*) echo "bestmove $(echo "$line" | tr ' ' '\n' | tail -n 1)" ;;
        esac; done"#,
    );
    for name in ["javascript", "java", "asyncio", "pool", "logs", "shell"] {
        admit(&arena, name);
    }
}

#[test]
#[ignore = "needs Python, pip and its index"]
fn packages_are_fetched_for_the_workers_and_a_virtual_environment_is_left_out() {
    let arena = arena();
    let (folder, _worker) = (&arena.folder, worker(&arena));
    python_bot(
        folder,
        "sums",
        "import numpy\nassert numpy.ones((9, 9)).dot(numpy.ones(9)).sum() == 81",
    );
    folder
        .write("sums/requirements.txt", "numpy\n")
        .write("sums/bot.toml", MANIFEST.replace("python3", ".venv/bin/python"));
    for environment in ["sums/.venv", "sums/env"] {
        folder.start_program("python3", &["-m", "venv", "--without-pip", environment]).wait().ok();
    }
    assert_eq!(admit(&arena, "sums")["engine"], "sums@1");
    assert_eq!(json(&arena, "submit sums --name sums")["engine"], "sums@1");

    python_bot(folder, "project", "import six");
    folder.write("project/pyproject.toml", "[project]\nname = 'bot'\ndependencies = ['six']");
    admit(&arena, "project");
    folder.write("project/requirements.txt", "six==0.0.0.1");
    engine(&arena, "submit project --name project").fails(2, &["cannot fetch", "six==0.0.0.1"]);
}

#[test]
#[ignore = "needs Python"]
fn a_bot_waits_for_a_worker_that_has_the_operators_package() {
    let arena = arena();
    let (folder, _plain) = (&arena.folder, worker(&arena));
    python_bot(folder, "needy", "import opening_lore");
    folder.write("needy/bot.toml", format!("{MANIFEST}needs = ['opening-lore']"));
    json(&arena, "submit needy --name needy");
    let lack = r#"no connected worker has opening-lore, which engine "needy" needs"#;
    eventually("it waits", || {
        json(&arena, "show needy")["waiting"].as_str()?.contains(lack).then_some(())
    });

    let install = "/usr/bin/python3 -m venv --without-pip lore && cd lore/lib/*/site-packages && \
        touch opening_lore.py && mkdir opening_lore-1.0.dist-info";
    folder.start_program("sh", &["-c", install]).wait().ok();
    let _equipped = arena.worker("equipped", &["--runtime", folder.path("lore").to_str().unwrap()]);
    admit(&arena, "needy");
    let listed =
        folder.run(&["workers", "list", "--arbiter", &arena.address, "--json"]).ok().json();
    let has = |worker: usize, key: &str, name: &str| {
        listed["items"][worker][key].as_array().unwrap().contains(&json!(name))
    };
    assert!(has(0, "runtimes", "opening-lore") && !has(1, "runtimes", "opening-lore"), "{listed}");
    assert!(has(1, "runtimes", "python3") && has(1, "protections", "landlock"), "{listed}");
}

#[test]
#[ignore = "needs Python and g++"]
fn a_build_that_fails_hangs_or_reaches_outside_rejects_the_bot_with_its_log() {
    let arena = arena();
    let (folder, _worker) = (&arena.folder, arena.worker("w", &["--build-timeout", "5"]));
    let token = folder.path("rookery-data/tokens/worker").display().to_string();
    folder.write("broken/bot.c", "int main() { return missing_name; }");
    for (build, words) in [
        ("cc bot.c -o bot".to_owned(), ["its build failed", "missing_name"]),
        ("echo waiting; sleep 600".to_owned(), ["its build took more than 5 seconds", "waiting"]),
        (format!("cat {token}"), ["its build failed", "The sandbox refused to let it read"]),
        (format!("ln -s {token} bot"), ["cannot run", "No such file"]),
    ] {
        folder.write("broken/bot.toml", format!("command = './bot'\nbuild = {build:?}"));
        let text = engine(&arena, "submit broken --name broken --wait").fails(1, &[]).stdout;
        assert!(words.iter().all(|word| text.contains(word)), "{text}");
        assert!(!text.contains(folder.read("rookery-data/tokens/worker").trim()));
    }
}

#[test]
#[ignore = "needs Python"]
fn an_author_reads_the_end_of_a_bots_standard_error_from_each_ladder_game() {
    let arena = super::owners::with_authors();
    let (folder, _worker) = (&arena.folder, worker(&arena));
    let counting = r#"case ["ucinewgame"]:
            games += 1
            print("x" * 5000, "game", games, file=sys.stderr, flush=True)
        case ["isready"]:"#;
    folder.write(
        "bot/bot.py",
        format!("games = 0\n{}", BOT.replace(r#"case ["isready"]:"#, counting)),
    );
    let ladder = arena.submit(&LADDER.replace(", 'cross-4p'", ""));
    json(&arena, &format!("submit bot --name mine --enter {ladder} --wait --token-file ann"));
    arena.status_when(&ladder, |status| status["games"].as_u64() >= Some(2));
    let games = |token| {
        crate::support::json_lines(
            &arena.tournament(&["games", &ladder, "--token-file", token]).ok().stdout,
        )
    };
    for game in games("ann") {
        let seat =
            game["engines"].as_array().unwrap().iter().position(|name| name == "mine@1").unwrap();
        let text = game["stderr"][seat].as_str().unwrap();
        assert!(
            (4_000..=4_096).contains(&text.len()) && text.matches("game").count() == 1,
            "{text}"
        );
    }
    assert!(games("bob").iter().all(|game| game["stderr"] == json!(["", ""])));
}
