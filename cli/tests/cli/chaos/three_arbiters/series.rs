//! A tournament that is submitted again whenever it ends, and must give the same result every time.

use std::collections::HashMap;
use std::time::Duration;

use rookery_client::{Client, ClientError};
use rookery_proto::v1::State;
use rookery_tournament::Tournament;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::cluster::ADMIN_TOKEN;
use crate::chaos::ExportedGames;
use crate::support::{Folder, Reply, essence, json_lines};

/// A call may hang while PostgreSQL is frozen, and the test has to go on to thaw it.
const CALL_LIMIT: Duration = Duration::from_secs(1);

/// An engine whose moves depend only on the position and on its strength, which is its argument. It
/// gives up in one position of that many, and takes 15 ms over each move.
const ENGINE: &str = r#"
exec 9<> <(:)
while read -r -a words; do
    case ${words[0]} in
        uci) echo uciok ;;
        isready) echo readyok ;;
        quit) exit ;;
        position) hash=$1
            for word in "${words[@]}"; do
                hash=$(( (hash * 31 + 36#0${word//[^a-z0-9]/}) % 1000003 ))
            done ;;
        go) read -r -t 0.015 -u 9
            line="${words[*]}"; moves=(${line#*searchmoves })
            echo "info depth 1 score cp $(( hash / 100 % $1 ? 0 : -2000 ))"
            echo "bestmove ${moves[hash % ${#moves[@]}]}" ;;
    esac
done
"#;

pub struct Series {
    name: &'static str,
    tournament: Tournament,
    /// The status and the games of an undisturbed run.
    undisturbed: (Value, Vec<Value>),
    /// The id of the tournament that is running, and how many games it had when last seen.
    running: Option<(String, u64)>,
    games_of_finished: u64,
    exported: HashMap<String, ExportedGames>,
    runtime: Runtime,
}

impl Series {
    /// Plays the undisturbed run, and uploads the engines to the arbiter at `address`.
    pub fn new(
        name: &'static str,
        settings: &str,
        strengths: &[u32],
        folder: &Folder,
        address: &str,
    ) -> Self {
        let mut file = format!(
            "name = '{name}'\nformat = '{name}'\n{settings}\nseed = 1\nconfigurations = ['chess']
             time_control = 'movetime=3'\nopenings = {{ random_plies = 4 }}
             adjudication = {{ max_moves = 3, resign = {{ score = 1000, moves = 1 }} }}\n"
        );
        for strength in strengths {
            file += &format!(
                "[[engines]]\nname = 'e{strength}'\nlegal_moves = true
                 command = ['bash', 'engine.sh', '{strength}']\n"
            );
        }
        folder.write("engine.sh", ENGINE).write("t.toml", file);
        let games = format!("{name}.jsonl");
        let status = folder.run(&["run", "t.toml", "--data", name, "--json", "--games", &games]);
        let undisturbed = (status.ok().json(), json_lines(&folder.read(&games)));

        let loaded = rookery_files::load(&folder.path("t.toml"), &rookery_lab::builtins()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            client(folder, address).upload(&loaded.tournament, &loaded.sources).await.unwrap();
        });
        Self {
            name,
            tournament: loaded.tournament,
            undisturbed,
            running: None,
            games_of_finished: 0,
            exported: HashMap::new(),
            runtime,
        }
    }

    pub fn undisturbed_status(&self) -> &Value {
        &self.undisturbed.0
    }

    /// How many games have been seen rated, over all the tournaments.
    pub fn games(&self) -> u64 {
        self.games_of_finished + self.running.as_ref().map_or(0, |(_, games)| *games)
    }

    /// Looks at the running tournament, and submits the next if that has finished. Does nothing if
    /// the arbiter cannot answer.
    pub fn keep_running(&mut self, folder: &Folder, address: &str) {
        let _context = self.runtime.enter();
        let client = client(folder, address);
        if let Some((id, games)) = &self.running {
            let Some(status) = self.call(client.status(id)) else { return };
            assert!(status.games >= *games, "{id} had {games} games, and has {}", status.games);
            if status.state() == State::Running {
                self.running = Some((status.id, status.games));
                return;
            }
            assert_eq!(status.state(), State::Finished, "{id}: {:?}", status.error);
            self.games_of_finished += status.games;
        }
        // A submission whose answer is lost adds a tournament, which the last check finds in the list.
        self.running = self.call(client.submit(&self.tournament)).map(|status| (status.id, 0));
    }

    fn call<T>(&self, call: impl Future<Output = Result<T, ClientError>>) -> Option<T> {
        let answer = self.runtime.block_on(tokio::time::timeout(CALL_LIMIT, call)).ok()?;
        answer.inspect_err(|error| assert!(error.is_transient(), "{error}")).ok()
    }

    /// Exports the running tournament if the arbiter can answer, and checks that no game has changed.
    pub fn export(&mut self, folder: &Folder, address: &str) {
        let Some((id, _)) = &self.running else { return };
        let reply = tournament_command(folder, address, &["games", id]);
        if reply.status == Some(0) {
            self.exported.entry(id.clone()).or_default().check(&json_lines(&reply.stdout));
        }
    }

    /// Checks every tournament of this series against the undisturbed run, and returns how many there are.
    pub fn check_all(&mut self, listed: &[Value], folder: &Folder, address: &str) -> usize {
        let (expected_status, expected_games) = &self.undisturbed;
        let play = |game: &Value| json!([game["engines"], game["moves"], game["places"]]);
        let own: Vec<_> = listed.iter().filter(|item| item["name"] == self.name).collect();
        for id in own.iter().map(|item| item["id"].as_str().unwrap()) {
            let status = tournament_command(folder, address, &["show", id, "--json"]).ok().json();
            let games =
                json_lines(&tournament_command(folder, address, &["games", id]).ok().stdout);
            self.exported.remove(id).unwrap_or_default().check(&games);
            assert_eq!(games.iter().find(|game| game["forfeits"] != json!([])), None, "{id}");
            assert_eq!(essence(&status, &games), essence(expected_status, expected_games), "{id}");
            for row in status["standings"].as_array().unwrap() {
                let has_engine =
                    |game: &&Value| game["engines"].as_array().unwrap().contains(&row["engine"]);
                assert_eq!(row["games"], games.iter().filter(has_engine).count(), "{id}: {row}");
            }
            // The two runs of an SPRT differ in which games they have past the verdict.
            for game in &games {
                let expected = expected_games.iter().find(|other| other["index"] == game["index"]);
                assert!(expected.is_none_or(|it| play(it) == play(game)), "{id}: {game}");
            }
        }
        assert_eq!(self.exported.keys().next(), None, "a tournament is lost");
        own.len()
    }
}

/// A client with a new connection, which no earlier fault has touched.
fn client(folder: &Folder, address: &str) -> Client {
    Client::new(address, Some(&folder.read(ADMIN_TOKEN))).unwrap()
}

pub fn tournament_command(folder: &Folder, address: &str, arguments: &[&str]) -> Reply {
    let start = ["tournament", "--arbiter", address, "--token-file", ADMIN_TOKEN];
    folder.run(&[&start, arguments].concat())
}
