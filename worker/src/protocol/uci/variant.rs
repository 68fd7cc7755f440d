//! The UCI options that select a configuration's rules.

use std::path::Path;

use rookery_rules::{Configuration, Variant};

use super::{VARIANT, fairy};
use crate::protocol::mismatch::MissingOption;
use crate::protocol::options::{DeclaredOption, DeclaredOptions};

const CHESS960: &str = "UCI_Chess960";
const BOARD: &str = "Board";

/// Returns the value of `UCI_Variant` that means these rules, such as `threecheck` for `3check`.
fn listed_name<'a>(option: &'a DeclaredOption, configuration: &Configuration) -> Option<&'a str> {
    let name = configuration.rules_name();
    let is_alias = |choice: &&str| {
        configuration.variant() == Variant::Fairy
            && Configuration::builtin_name(choice) == Some(name)
    };
    option.choice(name).or_else(|| option.choices.iter().map(String::as_str).find(is_alias))
}

/// Returns the option that an engine lacks for these rules, or `None` if it has declared them.
pub(super) fn missing_option(
    options: &DeclaredOptions,
    configuration: &Configuration,
) -> Option<MissingOption> {
    let name = configuration.rules_name();
    let listed =
        options.get(VARIANT).is_some_and(|option| listed_name(option, configuration).is_some());
    match name {
        "chess" => None,
        "chess960" if listed || options.get(CHESS960).is_some() => None,
        "chess960" => Some(MissingOption::Chess960),
        _ if !listed => Some(MissingOption::Variant(name)),
        "otherchess" | "fairy" if options.get(BOARD).is_none() => Some(MissingOption::Board),
        _ => None,
    }
}

/// Returns a user's option that [`select`] would change, as `NAME=VALUE`. Must be called before any
/// game. `loads_rules` is whether the engine will load the rules from a file.
pub(super) fn overridden_option(
    options: &DeclaredOptions,
    configuration: &Configuration,
    loads_rules: bool,
) -> Option<String> {
    let name = configuration.rules_name();
    let is_overridden = |option: &DeclaredOption, value: &str| match option.name.as_str() {
        _ if option.name.eq_ignore_ascii_case(VARIANT) => {
            let needed = listed_name(option, configuration)
                .or(option.choice("chess"))
                .unwrap_or(&option.default);
            loads_rules || value != needed && (name, value) != ("chess960", "fischerandom")
        }
        own if own.eq_ignore_ascii_case(CHESS960) => {
            (value == "true") != configuration.is_chess960()
        }
        own if own.eq_ignore_ascii_case(BOARD) => value != option.default,
        _ => loads_rules,
    };
    [VARIANT, CHESS960, BOARD, fairy::PATH].into_iter().find_map(|name| {
        let option = options.get(name)?;
        let value = option.value.as_ref().filter(|value| is_overridden(option, value))?;
        Some(format!("{}={value}", option.name))
    })
}

/// Writes the lines that select a configuration's rules, and that undo those of the last game.
pub(super) fn select(
    options: &mut DeclaredOptions,
    configuration: &Configuration,
    rules_file: Option<&Path>,
    out: &mut Vec<u8>,
) {
    let name = configuration.rules_name();
    let mut listed = false;
    if let Some(path) = rules_file {
        fairy::select(options, configuration, path, out);
    } else if let Some(option) = options.get_mut(VARIANT) {
        let choice = listed_name(option, configuration).or(option.choice("chess"));
        listed = choice.is_some();
        let value = choice.unwrap_or(&option.default).to_owned();
        option.change(&value, out);
    }
    if let Some(option) = options.get_mut(CHESS960) {
        option.change(if configuration.is_chess960() { "true" } else { "false" }, out);
    }
    if let Some(option) = options.get_mut(BOARD) {
        if matches!(name, "otherchess" | "fairy") {
            option.change(&configuration.to_json(), out);
        } else if !listed {
            // Nothing else tells this engine that its last board is gone.
            let default = option.default.clone();
            option.change(&default, out);
        }
    }
}
