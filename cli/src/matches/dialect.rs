//! Detecting whether a command line was written for cutechess-cli or fastchess, whose output differs.

use super::syntax::Flag;

/// The runner whose output a command line expects.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// The default, for a command line that both runners accept, or neither.
    Fastchess,
    Cutechess,
    /// An output file is named without `file=`, which cutechess-cli and some fastchess releases accept.
    Either,
}

impl Dialect {
    pub fn of(flags: &[Flag]) -> Self {
        let any = |holds: fn(Flag) -> bool| flags.iter().copied().any(holds);
        if any(needs_fastchess) {
            Self::Fastchess
        } else if any(needs_cutechess) {
            Self::Cutechess
        } else if any(|flag| matches!(flag.name(), "pgnout" | "epdout") && flag.words.len() == 1) {
            Self::Either
        } else {
            Self::Fastchess
        }
    }
}

fn needs_cutechess(flag: Flag) -> bool {
    let has = |words: &[&str]| flag.words.iter().any(|word| words.contains(&word.as_str()));
    match flag.name() {
        "debug" | "bookmode" | "resultformat" | "outcomeinterval" => true,
        "tournament" => has(&["round-robin", "knockout", "pyramid"]),
        "openings" => has(&["policy=encounter", "policy=default"]),
        "pgnout" => has(&["min", "fi"]),
        "engine" | "each" => {
            let keys = "conf arg initstr stderr ponder whitepov debug tscale book bookdepth";
            has(&["proto=xboard", "restart=auto"])
                || flag.settings().any(|setting| keys.split(' ').any(|key| key == setting.key))
        }
        _ => false,
    }
}

fn needs_fastchess(flag: Flag) -> bool {
    let has_key = |keys: &[&str]| flag.settings().any(|setting| keys.contains(&setting.key));
    match flag.name() {
        "output" | "report" | "log" | "crc32" | "quick" | "scoreinterval" | "autosaveinterval"
        | "tbadjudicate" | "force-concurrency" | "use-affinity" | "startup-ms"
        | "ucinewgame-ms" | "ping-ms" | "check-mate-pvs" | "show-latency" | "testEnv"
        | "strict" => true,
        "pgnout" | "epdout" => flag.settings().any(|setting| !setting.is_bare()),
        "engine" | "each" => has_key(&["args", "plies"]),
        "sprt" => has_key(&["model"]),
        _ => false,
    }
}
