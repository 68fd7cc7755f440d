use rookery_engines::Bot;
use rookery_rules::{Configuration, Game, Termination};

use crate::{Engine, builtin, play_out};

fn choice(bot: Bot, name: &str, fen: &str) -> String {
    Engine::playing(bot, &builtin(name), 0).best_move(&format!("position fen {fen}\ngo depth 4"))
}

fn self_play(bot: Bot, name: &str, seed: u64) -> Game {
    let configuration = builtin(name);
    let mut engines = [0, 1].map(|_| Engine::playing(bot, &configuration, seed));
    play_out(Game::new(configuration.start()), &mut engines, "go nodes 200")
}

#[test]
fn bots_prefer_a_win_to_capturing_a_queen() {
    for bot in [Bot::Greedy, Bot::AlphaBeta, Bot::Mcts] {
        assert_eq!(choice(bot, "chess", "6k1/5ppp/4p3/8/8/7q/6P1/R3K3 w - - 0 1"), "a1a8");
        assert_eq!(choice(bot, "kinglet", "k7/8/8/2q1p3/3P4/8/8/K7 w - - 0 1"), "d4e5");
        let last_knight = "rqbk4/p6p/8/2q1n3/3P4/8/8/RNBQK3 w - - 0 1";
        assert_eq!(choice(bot, "extinction", last_knight), "d4e5");
    }
}

#[test]
fn greedy_walks_a_pawn_round_a_wall_to_an_upgrade_square() {
    let file = "rules = 'otherchess'\nboard = '''\n+ . . . k\n# # . . .\nP . . . .\n. . . . K\n'''";
    let configuration = Configuration::from_board_file(file, "detour").unwrap();
    let mut engine = Engine::playing(Bot::Greedy, &configuration, 0);
    assert_eq!(engine.best_move("go"), "a2b2");
}

#[test]
fn only_the_bots_that_search_see_that_a_pawn_is_defended() {
    let fen = "4k3/8/4p3/3p4/8/8/8/3QK3 w - - 0 1";
    assert_eq!(choice(Bot::Greedy, "chess", fen), "d1d5");
    assert_ne!(choice(Bot::AlphaBeta, "chess", fen), "d1d5");
    assert_ne!(choice(Bot::Mcts, "chess", fen), "d1d5");
}

#[test]
fn alphabeta_counts_the_moves_to_mate() {
    let commands = "position fen 7k/8/8/8/8/8/R7/1R2K3 w - - 0 1\ngo depth 6";
    let replies = Engine::new(Bot::AlphaBeta).ask(commands, "bestmove");
    assert!(replies[replies.len() - 2].contains(" score mate 2 "), "{replies:?}");
}

#[test]
fn alphabeta_mates_a_bare_king() {
    let cases = [
        ("chess", "8/8/8/3k4/8/8/8/Q3K3"),
        ("chess", "8/8/8/3k4/8/8/8/R3K3"),
        ("chess", "8/8/8/3k4/8/8/8/2B1KB2"),
        ("gates-8x8", "8/8/3k4/2*2*2/2*2*2/8/8/Q3K3"),
        ("bastion-10x10", "10/10/4k5/3****3/1*6*1/1*6*1/3****3/10/4P5/4K5"),
        ("citadel-12x12", "12/12/12/12/2**1**1**2/2*2k3*2/2*6*2/2**1**1**2/12/12/12/R5K4R"),
    ];
    for (name, pieces) in cases {
        let board = builtin(name);
        let game = Game::new(board.position(&format!("{pieces} w - - 0 1")).unwrap());
        let mut engines = [Bot::AlphaBeta; 2].map(|bot| Engine::playing(bot, &board, 0));
        let game = play_out(game, &mut engines, "go nodes 20000");
        assert_eq!(game.outcome().unwrap().termination, Termination::Checkmate, "{name} {pieces}");
    }
}

#[test]
fn ucinewgame_clears_what_earlier_searches_stored() {
    let mut engine = Engine::new(Bot::AlphaBeta);
    let mut search = |commands: &str| {
        let reply = engine.ask(&format!("{commands}\ngo depth 8"), "bestmove");
        reply[reply.len() - 2].split(" time ").next().unwrap().to_owned()
    };
    let first = search("position startpos");
    assert_ne!(search("position startpos"), first);
    assert_eq!(search("ucinewgame"), first);
}

#[test]
fn a_mate_is_found_with_several_threads_and_without_any_one_technique() {
    let without = ["table", "quiescence", "ordering", "pruning,reductions", "evaluation"];
    let options = without.map(|names| format!("Without value {names}"));
    for option in options.iter().map(String::as_str).chain(["Threads value 3"]) {
        let fen = "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1";
        let commands = format!("setoption name {option}\nposition fen {fen}\ngo depth 8");
        assert_eq!(Engine::new(Bot::AlphaBeta).best_move(&commands), "d5f6", "{option}");
    }
}

#[test]
fn among_many_seats_a_queen_flees_from_the_last_enemy_of_the_round() {
    let picture = ". . k . . . K3\n. . . . . . .\n. . . . P4 P4 .\n. . . Q . . .\n\
        . . . . . . .\n. . . . . . .\n. K . . . K4 .";
    let file = format!("rules = 'otherchess'\nboard = '''\n{picture}\n'''");
    let board = Configuration::from_board_file(&file, "ambush").unwrap();
    for bot in [Bot::AlphaBeta, Bot::Mcts] {
        let choice = Engine::playing(bot, &board, 0).best_move("go depth 2");
        assert!(choice.starts_with("d4"), "{bot:?} {choice}");
    }
}

#[test]
fn the_seed_fixes_the_game() {
    for &bot in Bot::ALL {
        let moves = |seed| self_play(bot, "gates-8x8", seed).moves().to_vec();
        let first = moves(1);
        assert_eq!(first, moves(1), "{bot:?}");
        assert!((2..6).any(|seed| moves(seed) != first), "{bot:?}");
    }
}

#[test]
fn random_does_not_answer_a_repeated_position_with_a_repeated_move() {
    let mut engine = Engine::new(Bot::Random);
    let there_and_back = |times| " g1f3 g8f6 f3g1 f6g8".repeat(times);
    let mut moves: Vec<_> = (0..8)
        .map(|times| {
            engine.best_move(&format!("position startpos moves{}\ngo", there_and_back(times)))
        })
        .collect();
    moves.dedup();
    assert!(moves.len() > 4, "{moves:?}");
}

#[test]
fn every_bot_plays_sixteen_seats_on_the_largest_board() {
    let mut ranks = vec![vec![".".to_owned(); 26]; 26];
    for seat in 0..16 {
        let (rank, file) = (seat / 4 * 7, seat % 4 * 7);
        ranks[rank][file] = format!("K{}", seat + 1);
        ranks[rank + 1][file + 2] = format!("N{}", seat + 1);
    }
    let ranks: Vec<_> = ranks.iter().map(|rank| rank.join(" ")).collect();
    let file =
        format!("rules = 'otherchess'\nquiet_plies = 48\nboard = '''\n{}\n'''", ranks.join("\n"));
    let configuration = Configuration::from_board_file(&file, "crowd").unwrap();
    let engine = |team: usize| Engine::playing(Bot::ALL[team % Bot::ALL.len()], &configuration, 0);
    let mut engines: Vec<_> = (0..16).map(engine).collect();
    let game = play_out(Game::new(configuration.start()), &mut engines, "go nodes 100");
    assert_eq!(game.outcome().unwrap().termination, Termination::QuietLimit);
}
