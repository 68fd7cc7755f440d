//! Classifying the lines that an XBoard engine prints.

use rookery_rules::Seat;

use super::{BLACK, WHITE};

#[derive(Debug, PartialEq)]
pub(crate) enum Message<'a> {
    /// A `feature` line, with the text after that word.
    Features(&'a str),
    Pong(&'a str),
    Move(&'a str),
    Resignation,
    /// A claim that the game is over, with the winner or `None` for a draw.
    Claim(Option<Seat>),
    /// The engine refuses this move or command.
    Refusal(&'a str),
    /// Any other line, which may be thinking output.
    Other,
}

pub(crate) fn read(line: &str) -> Message<'_> {
    let line = line.trim();
    let mut words = line.split_whitespace();
    let [first, second, third] = [(); 3].map(|()| words.next().unwrap_or_default());
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    match (first, second) {
        ("move", _) => Message::Move(second),
        (_, "...") if first.trim_end_matches('.').parse::<u32>().is_ok() => Message::Move(third),
        ("pong", _) => Message::Pong(second),
        ("resign", _) | ("computer", "resigns") => Message::Resignation,
        _ if starts(&["1-0", "White mates", "Black resigns"]) => Message::Claim(Some(WHITE)),
        _ if starts(&["0-1", "Black mates", "White resigns"]) => Message::Claim(Some(BLACK)),
        _ if starts(&["1/2-1/2", "game is a draw"]) => Message::Claim(None),
        _ if starts(&["tellusererror Illegal position"]) => Message::Refusal("setboard"),
        _ if starts(&["Illegal move", "illegal move", "Invalid move", "Error"]) => {
            let subject = line.find(')').or(line.find(':')).map(|at| &line[at + 1..]);
            let words = subject.unwrap_or(third).trim_start_matches(':').split_whitespace();
            Message::Refusal({ words }.find(|&word| word != "usermove").unwrap_or_default())
        }
        ("feature", _) => Message::Features(&line[first.len()..]),
        // A prompt from before `xboard` may begin the line.
        _ => match line.split_once("feature ") {
            Some((prompt, rest)) if prompt.trim_end().ends_with([':', '>']) && !starts(&["#"]) => {
                Message::Features(rest)
            }
            _ => Message::Other,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_that_engines_use_is_known() {
        for (line, message) in [
            (" move\te2e4\r", Message::Move("e2e4")),
            ("12. ... Nf3", Message::Move("Nf3")),
            ("12. e2e4", Message::Other),
            ("My move is : e2e4", Message::Other),
            ("2 -34 0 199 1. ... d5", Message::Other),
            ("White (1) : feature done=0", Message::Features("done=0")),
            ("# feature done=1", Message::Other),
            ("0-1 {White resigns}", Message::Claim(Some(BLACK))),
            ("offer draw", Message::Other),
            ("Illegal move (in check): usermove e1g1", Message::Refusal("e1g1")),
            ("Illegal move (no matching move)e2e4", Message::Refusal("e2e4")),
            ("Illegal move: level 0 0:02 0", Message::Refusal("level")),
            ("illegal move e2e4", Message::Refusal("e2e4")),
            ("Error (unknown command): sd", Message::Refusal("sd")),
        ] {
            assert_eq!(read(line), message, "{line}");
        }
    }
}
