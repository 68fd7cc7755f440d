//! Checking the `id` and `option` lines that an engine sends before `uciok`.

use rookery_rules::Configuration;

use crate::check::dialogue::{after, quote};
use crate::check::runner::{StepProblem, StepResult, options_given};
use crate::protocol::{ProtocolDriver, Uci};

const MAX_QUOTED_FLAWS: usize = 3;

#[derive(Default)]
pub(super) struct Declarations {
    pub name: Option<String>,
    author: Option<String>,
    options: usize,
    flaws: Vec<String>,
    /// The driver that games use, given the same lines. It decides what can be set and played.
    as_in_a_game: Uci,
}

impl Declarations {
    /// Reads one line of the handshake. Returns `Some` at `uciok`.
    pub fn handle_line(&mut self, line: &str) -> Option<()> {
        if let Some(id) = after("id", line) {
            let field = |key| after(key, id).filter(|text| !text.is_empty()).map(quote);
            self.name = field("name").or(self.name.take());
            self.author = field("author").or(self.author.take());
        } else if let Some(option) = after("option", line) {
            self.options += 1;
            if let Some(flaw) = flaw(option).filter(|_| self.flaws.len() < MAX_QUOTED_FLAWS) {
                self.flaws.push(format!("`{}` {flaw}", quote(line)));
            }
        }
        self.as_in_a_game.handle_line(line.as_bytes()).map(drop)
    }

    pub fn identity(&self) -> StepResult {
        let missing = match (&self.name, &self.author) {
            (Some(name), Some(author)) => return Ok(format!("{name}, by {author}")),
            (Some(_), None) => "`id author`",
            (None, Some(_)) => "`id name`",
            (None, None) => "`id name` or `id author`",
        };
        Err(StepProblem::warning(
            format!("it sends no {missing}"),
            "send `id name NAME` and `id author AUTHOR` before `uciok`",
        ))
    }

    pub fn form(&self) -> StepResult {
        if self.flaws.is_empty() {
            return Ok(format!("{} declared", self.options));
        }
        Err(StepProblem::warning(
            self.flaws.join("; "),
            "follow this form: `option name Hash type spin default 16 min 1 max 1024`",
        ))
    }

    /// Returns the lines that set `options` and ask `isready`, and a warning for refused options.
    pub fn set(&mut self, options: &[(String, String)]) -> (String, StepResult) {
        let mut errors = Vec::new();
        let lines = self.as_in_a_game.set_options(options, &mut errors);
        let finding = options_given(options.len(), &errors, "uciok");
        (String::from_utf8_lossy(lines).into_owned(), finding)
    }

    /// Lists the built-in configurations that the engine can play. `chooses`: it obeys `searchmoves`.
    pub fn configurations(&self, chooses: bool) -> String {
        let (known, unknown): (Vec<_>, Vec<_>) = Configuration::builtin_names().partition(|name| {
            Configuration::builtin(name)
                .is_some_and(|rules| self.as_in_a_game.mismatch(&rules).is_none())
        });
        let rest = match (unknown.is_empty(), chooses) {
            (true, _) => return "it can play every built-in one".into(),
            (false, true) => "others need `legal_moves = true`, or",
            (false, false) => "others need",
        };
        format!(
            "it can play {}; {rest} the option UCI_Chess960, UCI_Variant, Board or VariantPath",
            known.join(", ")
        )
    }
}

/// Returns what is wrong with the words after `option`, if anything is.
fn flaw(option: &str) -> Option<&'static str> {
    let words: Vec<_> = option.split_ascii_whitespace().collect();
    let is_type =
        |pair: &[&str]| matches!(pair, ["type", "check" | "spin" | "combo" | "button" | "string"]);
    let Some(typed_at) = words.windows(2).position(is_type) else {
        return Some("has no type of check, spin, combo, button or string");
    };
    let (["name", _, ..], [_, kind, fields @ ..]) = words.split_at(typed_at) else {
        return Some("has no name");
    };
    let fields = || fields.chunk_by(|_, next| !["default", "min", "max", "var"].contains(next));
    let values =
        |key| fields().filter(move |field| field[0] == key).map(|field| field[1..].join(" "));
    let number = |key| values(key).next()?.parse::<i64>().ok();
    let default = values("default").next();
    match (*kind, default.as_deref()) {
        ("button", _) => None,
        (_, None) => Some("has no default"),
        ("check", Some("true" | "false")) => None,
        ("check", _) => Some("has a default that is neither true nor false"),
        ("spin", _) => match (number("min"), number("default"), number("max")) {
            (Some(min), Some(default), Some(max)) if (min..=max).contains(&default) => None,
            (Some(_), Some(_), Some(_)) => Some("has a default outside its min and max"),
            _ => Some("needs whole numbers for default, min and max"),
        },
        ("combo", Some(default)) if !values("var").any(|var| var.eq_ignore_ascii_case(default)) => {
            Some("has a default that is no `var` of it")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_valid_option_of_each_type_has_no_flaw() {
        for option in [
            "name Hash type spin default 16 min 1 max 1024",
            "name Book type type combo default Very Solid var Very Solid var Wild",
            "name Ponder  type\tcheck default false",
            "name Clear Hash type button",
            "name Log type string default",
        ] {
            assert_eq!(flaw(option), None, "{option}");
        }
    }

    #[test]
    fn each_flaw_of_an_option_is_named() {
        for (option, expected) in [
            ("", "has no type of check, spin, combo, button or string"),
            ("name Hash type int", "has no type of check, spin, combo, button or string"),
            ("Hash type button", "has no name"),
            ("name type button", "has no name"),
            ("name Log type string", "has no default"),
            ("name Ponder type check default 1", "has a default that is neither true nor false"),
            ("name Hash type spin default 16", "needs whole numbers for default, min and max"),
            ("name Hash type spin default 0 min 1 max 9", "has a default outside its min and max"),
            ("name Style type combo default A var B", "has a default that is no `var` of it"),
        ] {
            assert_eq!(flaw(option), Some(expected), "{option}");
        }
    }
}
