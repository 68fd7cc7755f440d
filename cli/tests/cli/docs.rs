//! What a newcomer reads first: the quick starts, `--help` and `rookery init`.

use std::fs;
use std::path::{Path, PathBuf};

use rookery_rules::{Configuration, RULE_KEYS};

use crate::support::{Arena, Folder, ROOKERY};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// What a page's fences of this language hold.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// Runs a page's shell commands in a folder that has the examples, and returns what they print.
fn follow(folder: &Folder, page: &str, preamble: &str) -> String {
    let (programs, examples) = (Path::new(ROOKERY).parent().unwrap(), root().join("examples"));
    let commands = blocks(page, "sh").concat();
    let script = format!("PATH={programs:?}:$PATH\ncp -r {examples:?} .\n{preamble}\n{commands}");
    folder.start_program("bash", &["-euc", &script]).wait().ok().stdout
}

/// Sets the variables that a page expects, for a new token of this role.
fn signed_in(arena: &Arena, role: &str) -> String {
    let create = ["token", "create", "--role", role, "--name", "ada", "--arbiter", &arena.address];
    let token = arena.folder.run(&create).ok().stdout;
    format!("export ROOKERY_ARBITER={} ROOKERY_TOKEN={}", arena.address, token.trim())
}

#[test]
#[ignore = "needs Debian's engines"]
fn the_readmes_commands_work() {
    // Cargo has built the binary already, and `scripts/test` is what runs this.
    // The arbiter and the worker run until they are stopped, so the test starts its own.
    let (folder, arena) = (Folder::new(), Arena::new("15"));
    let _worker = arena.worker("w", &[]);
    let preamble = format!(
        r#"{variables}
        rookery() {{ [[ $1 == arbiter || $1 == worker ]] || command rookery "$@"; }}
        cargo() {{ case $* in
            "run --release -- "*) rookery "${{@:4}}" ;;
            "install --locked --path "*) grep -q 'name = "rookery"' {root:?}/"$4"/Cargo.toml ;;
            *) false ;;
        esac }}
        scripts/test() {{ test -x {root:?}/scripts/test; }}"#,
        variables = signed_in(&arena, "organiser"),
        root = root()
    );
    let printed = follow(&folder, "README.md", &preamble);
    assert_eq!(printed.matches("): finished, ").count(), 3, "{printed}");

    folder.script("my-engine", &format!("exec '{ROOKERY}' bot random"));
    folder
        .write("t.toml", &blocks("README.md", "toml")[0])
        .run(&["run", "t.toml", "--dry-run"])
        .ok();
}

#[test]
#[ignore = "needs Node"]
fn the_authors_quick_start_gets_a_bot_onto_a_ladder() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let ladder = arena.submit(&fs::read_to_string(root().join("examples/ladder.toml")).unwrap());
    let preamble = format!("{} LADDER={ladder}", signed_in(&arena, "author"));
    let printed = follow(&Folder::new(), "docs/authors.md", &preamble);
    assert!(printed.contains("H1") && printed.contains("admitted"), "{printed}");
    arena.status_when(&ladder, |status| status["standings"].to_string().contains("mine@1"));
}

#[test]
fn the_organisers_quick_start_plays_here_and_on_a_cluster() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let printed = follow(&Folder::new(), "docs/organisers.md", &signed_in(&arena, "organiser"));
    assert_eq!(printed.matches("): finished, 36 of 36 games").count(), 2, "{printed}");
}

#[test]
fn the_guides_own_game_is_short_and_can_be_surveyed_and_played() {
    let (folder, file) = (Folder::new(), &blocks("docs/own-games.md", "toml")[0]);
    assert!(file.lines().count() < 30);
    // `board play` serves its page until it is stopped, which another test covers.
    let preamble = r#"rookery() { [[ $2 == play ]] || command rookery "$@"; }"#;
    let printed = follow(folder.write("keep.toml", file), "docs/own-games.md", preamble);
    assert!(printed.contains("W: wizard") && printed.contains("Finished match"), "{printed}");
    assert!(printed.to_lowercase().contains("playability"), "{printed}");
}

#[test]
fn the_docs_list_every_built_in_game_and_every_key_of_a_board_file() {
    let read = |page| fs::read_to_string(root().join("docs").join(page)).unwrap();
    let (games, keys) = (read("variants.md"), read("own-games.md"));
    for game in Configuration::builtin_names().filter_map(Configuration::builtin) {
        let row = game
            .inventor()
            .map(|inventor| (format!("|`{}`|", game.name()), format!("|{inventor}|")));
        assert!(
            row.is_none_or(|(name, inventor)| games
                .lines()
                .any(|line| line.starts_with(&name) && line.ends_with(&inventor))),
            "{game:?}"
        );
    }
    for (key, _) in RULE_KEYS {
        assert!(keys.contains(&format!("|`{key}`|")), "{key}");
    }
}

#[test]
fn every_command_has_an_example_in_its_help_and_a_manual_page() {
    let folder = Folder::new();
    folder.run(&["manual", "man"]).ok();
    let (mut commands, mut seen) = (vec!["rookery".to_owned()], 0);
    while let Some(command) = commands.pop() {
        let words: Vec<_> = command.split(' ').skip(1).chain(["--help"]).collect();
        let help = folder.run(&words).ok().stdout;
        let example = help.split_once("Example").map(|(_, rest)| rest);
        assert!(example.is_some_and(|rest| rest.contains(&command)), "{command}:\n{help}");
        let page = folder.read(&format!("man/{}.1", command.replace(' ', "-")));
        assert!(page.contains("Example"), "{command}:\n{page}");

        let listed = help.split("Commands:\n").nth(1).unwrap_or("").lines();
        let names = listed.map_while(|line| line.split_whitespace().next());
        commands
            .extend(names.filter(|&name| name != "help").map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 40, "{seen}");
    assert!(folder.run(&["completions", "bash"]).ok().stdout.contains("--dry-run"));
}

#[test]
fn init_never_replaces_a_tournament_file() {
    let folder = Folder::new();
    folder.write("here/tournament.toml", "mine");
    folder.run(&["init", "here"]).fails(2, &["here/tournament.toml exists"]);
    let written = folder.run(&["init", "here", "--schemas", "--json"]).ok().json();
    assert_eq!(written["files"][0], "here/schemas/tournament.json");
    assert_eq!(folder.read("here/tournament.toml"), "mine");
}

#[test]
fn what_the_first_file_has_in_comments_is_valid_too() {
    let folder = Folder::new();
    folder.run(&["init"]).ok();
    let is_setting = |line: &&str| line.starts_with("[[") || line.split(' ').nth(1) == Some("=");
    let bare = |line| str::strip_prefix(line, "# ").filter(is_setting).unwrap_or(line);
    let text = folder.read("tournament.toml").replace("random_plies = 4\n", "");
    folder.write(
        "tournament.toml",
        text.lines().map(bare).collect::<Vec<_>>().join("\n").replace(r#", "gates-8x8""#, ""),
    );
    folder
        .write("book.epd", "4k3/8/8/8/8/8/4P3/4K3 w - -")
        .script("my-engine", &format!("exec '{ROOKERY}' bot alphabeta"));
    assert_eq!(
        folder.run(&["run", "tournament.toml", "--dry-run", "--json"]).ok().json()["games_planned"],
        36
    );
}

#[test]
fn every_link_in_the_docs_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = pages.filter(|path| path.is_file()).collect();
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for page in &pages {
        let name = page.strip_prefix(root()).unwrap().display();
        assert!(readme.contains(&format!("({name})")), "the README does not list {name}");
    }
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || c == ' ' || c == '-');
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for page in pages.iter().chain([&root().join("README.md")]) {
        let text = fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = fs::read_to_string(&target).unwrap_or_default();
            let has_section =
                headings.lines().any(|line| line.starts_with('#') && anchor(line) == section);
            assert!(target.exists() && (section.is_empty() || has_section), "{page:?}: {link}");
        }
    }
}
