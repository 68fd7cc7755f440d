//! Engines that are shell scripts, and jobs for them.

use std::{collections::HashMap, fs, time::Duration};

use rookery_files::Launch;
use rookery_rules::Configuration;
use rookery_tournament::{
    Bundle, Conditions, Engine, Job, JobKey, Opening, PlannedGame, Player, Program,
};
use rookery_worker::{BundlePolicy, Programs};
use tempfile::TempDir;

use crate::arbiter::TIMEOUT;

/// Plays the last of `searchmoves`. A test redefines the functions to change that.
const DEFAULTS: &str = r#"
on_uci() { echo uciok; }
on_isready() { echo readyok; }
on_quit() { exit; }
on_go() { play; }
play() { echo "bestmove ${line##* }"; }
"#;

const LOOP: &str = r#"
echo $$ >> pids
while read -r line; do
    printf '%s\n' "$line" >> heard
    case $line in
        uci | isready | quit | go* | ponderhit | stop) "on_${line%% *}" ;;
    esac
done
"#;

/// Fool's mate, for either colour.
pub const FOOL: &str = r#"on_go() {
    case $(tail -n 2 heard | head -n 1) in
        *g2g4*) echo bestmove d8h4 ;; *e7e5*) echo bestmove g2g4 ;; *f2f3*) echo bestmove e7e5 ;; *) echo bestmove f2f3 ;;
    esac
}"#;

pub fn script(changes: &str) -> String {
    format!("#!/bin/sh{DEFAULTS}{changes}{LOOP}")
}

/// An engine with a folder of its own, where it notes its process ids and all that it is sent.
pub struct Mock {
    pub engine: Engine,
    pub dir: TempDir,
}

impl Mock {
    pub fn new(name: &str, changes: &str) -> Self {
        Self::of_script(name, &script(changes))
    }

    pub fn of_script(name: &str, script: &str) -> Self {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join("engine.sh"), script).unwrap();
        let bundle = Bundle { command: vec!["sh".into(), "engine.sh".into()], ..Bundle::default() };
        let mut engine = Engine::new(name.into(), Program::Bundle(bundle));
        engine.settings.legal_moves = true;
        Self { engine, dir }
    }

    pub fn lines(&self, file: &str) -> Vec<String> {
        fs::read_to_string(self.dir.path().join(file))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// Returns the lines sent to the engine that have this prefix, each up to any `searchmoves`.
    pub fn heard(&self, start: &str) -> Vec<String> {
        let lines = self.lines("heard").into_iter().filter(|line| line.starts_with(start));
        lines.map(|line| line.split(" searchmoves").next().unwrap().into()).collect()
    }

    pub async fn thinking(&self) {
        eventually(|| !self.heard("go").is_empty()).await;
    }

    /// Returns true if any of the engine's processes is running. An orphan may be left unreaped.
    pub fn is_running(&self) -> bool {
        let running = |pid: &String| {
            fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
        };
        self.lines("pids").iter().any(running)
    }
}

pub async fn eventually(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(TIMEOUT, wait).await.expect("the condition never held");
}

pub fn programs(mocks: &[&Mock]) -> Programs {
    let launch = |Mock { engine, dir }: &&Mock| {
        let Program::Bundle(bundle) = &engine.program else { return None };
        let (program, arguments) = bundle.command.split_first()?;
        let launch = Launch::new(program.into(), arguments.into(), dir.path().into());
        Some((engine.name.clone(), launch))
    };
    let launches: HashMap<_, _> = mocks.iter().filter_map(launch).collect();
    Programs {
        rookery: "rookery".into(),
        builtins: Vec::new(),
        bundles: BundlePolicy::Local(launches),
        sandbox: None,
    }
}

/// One game from the start position, with the engines in this order.
pub fn job(index: u64, board: &str, time_control: &str, mocks: &[&Mock]) -> Job {
    let player = |mock: &&Mock| Player {
        engine: mock.engine.clone(),
        time_control: time_control.parse().unwrap(),
    };
    Job {
        seed: 0,
        tune_values: None,
        key: JobKey { tournament: 7.into(), first_index: index },
        opening: Opening {
            tags: Vec::new(),
            start: Configuration::builtin(board).unwrap().start(),
            moves: Vec::new(),
            max_score: None,
            genfens: None,
        },
        players: mocks.iter().map(player).collect(),
        games: vec![PlannedGame { index, seating: (0..mocks.len()).collect() }],
        conditions: Conditions::default(),
    }
}

/// Adds the game with the two seats swapped.
pub fn paired(mut job: Job) -> Job {
    job.games.push(PlannedGame { index: job.key.first_index + 1, seating: vec![1, 0] });
    job
}
