//! Debian's engines, in the protocols that they speak.

use serde_json::json;

use crate::support::{Folder, json_lines};

const UCI: [&str; 5] = ["stockfish", "fairy-stockfish", "ethereal-chess", "toga2", "glaurung"];
const XBOARD: [&str; 3] = ["gnuchess", "fairymax", "phalanx"];

fn engines(protocol: &str, commands: &[&str]) -> String {
    // On some machines Fairy-Max crashes in a game that follows another.
    let engine = |&command: &&str| {
        format!(
            "[[engines]]\ncommand = '{command}'\nprotocol = '{protocol}'\nrestart = {}\n",
            command == "fairymax"
        )
    };
    commands.iter().map(engine).collect()
}

/// Plays short games at a fixed depth, and returns their number.
fn play_without_forfeits(folder: &Folder, top: &str, engines: &str) -> usize {
    let limits = "time_control = 'depth=2'\n[adjudication]\nmax_moves = 12";
    folder.write("t.toml", format!("seed = 1\n{top}\n{limits}\n{engines}"));
    folder.run(&["run", "t.toml", "--games", "g.jsonl"]).ok();
    let games = json_lines(&folder.read("g.jsonl"));
    for game in &games {
        let forfeits = game["forfeits"].as_array().unwrap();
        assert!(forfeits.iter().all(|forfeit| forfeit["reason"] == json!("resignation")), "{game}");
    }
    games.len()
}

#[test]
#[ignore = "needs Debian's engines"]
fn uci_and_xboard_engines_finish_a_round_robin() {
    let top = "configurations = ['chess']\nopenings = { random_plies = 3 }";
    let engines = engines("uci", &UCI) + &engines("xboard", &XBOARD);
    assert_eq!(play_without_forfeits(&Folder::new(), top, &engines), 56);
}

#[test]
#[ignore = "needs Debian's engines"]
fn xboard_engines_play_from_positions_with_lost_castling_en_passant_and_promotion() {
    let folder = Folder::new();
    folder.write(
        "book.epd",
        "r3k2r/pppq1ppp/2n1bn2/2bpp3/2BPP3/2N1BN2/PPPQ1PPP/R3K2R b Kq -\n\
         8/8/8/3k4/3pP3/8/8/4K2R b - e3\n\
         8/P6k/8/8/8/8/p6K/8 b - -\n",
    );
    let top = "configurations = ['chess']\nrounds = 3\nopenings = { file = 'book.epd' }";
    assert_eq!(play_without_forfeits(&folder, top, &engines("xboard", &XBOARD)), 18);
}

#[test]
#[ignore = "needs Debian's engines"]
fn gnu_chess_plays_with_its_xboard_flag_though_it_declares_its_features_late() {
    let top = "configurations = ['chess']\nrounds = 10\nopenings = { random_plies = 4 }";
    let engines = engines("xboard", &["gnuchess --xboard"]).replace("false", "true")
        + "[[engines]]\nbuiltin = 'greedy'";
    assert_eq!(play_without_forfeits(&Folder::new(), top, &engines), 20);
}
