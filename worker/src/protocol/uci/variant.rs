//! How an engine is matched with a configuration, and told of it.

use std::path::Path;

use rookery_rules::Configuration;

use super::{VARIANT, fairy};
use crate::protocol::{
    mismatch::MissingOption,
    options::{Declared, DeclaredOptions},
};

const CHESS960: &str = "UCI_Chess960";
const BOARD: &str = "Board";

/// Says what an engine lacks, unless it has declared that it knows these rules.
pub(super) fn lack(
    options: &DeclaredOptions,
    configuration: &Configuration,
) -> Option<MissingOption> {
    let name = configuration.variant().name();
    let listed = options.get(VARIANT).is_some_and(|option| option.choice(name).is_some());
    match name {
        "chess" => None,
        "chess960" if listed || options.get(CHESS960).is_some() => None,
        "chess960" => Some(MissingOption::Chess960),
        _ if !listed => Some(MissingOption::Variant(name)),
        "otherchess" if options.get(BOARD).is_none() => Some(MissingOption::Board),
        _ => None,
    }
}

/// A user's option that [`select`] would set to something else, as `NAME=VALUE`. Call it before any
/// game. `loads_rules` is whether the engine is to learn the rules from a file.
pub(super) fn overridden_option(
    options: &DeclaredOptions,
    configuration: &Configuration,
    loads_rules: bool,
) -> Option<String> {
    let name = configuration.variant().name();
    let is_overridden = |option: &Declared, value: &str| match option.name.as_str() {
        _ if option.name.eq_ignore_ascii_case(VARIANT) => {
            let needed = option.choice(name).or(option.choice("chess")).unwrap_or(&option.default);
            loads_rules || value != needed && (name, value) != ("chess960", "fischerandom")
        }
        own if own.eq_ignore_ascii_case(CHESS960) => (value == "true") != (name == "chess960"),
        own if own.eq_ignore_ascii_case(BOARD) => value != option.default,
        _ => loads_rules,
    };
    [VARIANT, CHESS960, BOARD, fairy::PATH].into_iter().find_map(|name| {
        let option = options.get(name)?;
        let value = option.value.as_ref().filter(|value| is_overridden(option, value))?;
        Some(format!("{}={value}", option.name))
    })
}

/// Sets whichever of the options for rules the engine has, undoing those of its last game.
pub(super) fn select(
    options: &mut DeclaredOptions,
    configuration: &Configuration,
    rules_file: Option<&Path>,
    out: &mut Vec<u8>,
) {
    let name = configuration.variant().name();
    let mut listed = false;
    if let Some(path) = rules_file {
        fairy::select(options, configuration, path, out);
    } else if let Some(option) = options.get_mut(VARIANT) {
        let choice = option.choice(name).or(option.choice("chess"));
        listed = choice.is_some();
        let value = choice.unwrap_or(&option.default).to_owned();
        option.change(&value, out);
    }
    if let Some(option) = options.get_mut(CHESS960) {
        option.change(if name == "chess960" { "true" } else { "false" }, out);
    }
    if let Some(option) = options.get_mut(BOARD) {
        if name == "otherchess" {
            option.change(&configuration.to_json(), out);
        } else if !listed {
            // Nothing else tells this engine that its last board is gone.
            let default = option.default.clone();
            option.change(&default, out);
        }
    }
}
