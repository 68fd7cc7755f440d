//! JSON Schemas of the files that users write, for editors to complete and check them by.

use rookery_rules::{Configuration, RULE_KEYS};
use schemars::{Schema, generate::SchemaSettings, json_schema};
use serde_json::{Value, json};

use crate::{bot::Manifest, syntax::ProjectFile, syntax::TournamentFile};

/// Returns the schemas of a tournament file, a board file, a `bot.toml` and a `rookery.toml`, each with its name.
pub fn schemas() -> [(&'static str, Value); 4] {
    // The newest draft that every TOML editor reads.
    let generator = || SchemaSettings::draft07().into_generator();
    let titled = |title: &str, mut schema: Schema| {
        schema.insert("title".to_owned(), title.into());
        schema.to_value()
    };
    [
        ("tournament", titled("Tournament", generator().into_root_schema_for::<TournamentFile>())),
        ("board", titled("Board", board())),
        ("bot", titled("Bot", generator().into_root_schema_for::<Manifest>())),
        ("engine", titled("Engine", generator().into_root_schema_for::<ProjectFile>())),
    ]
}

/// Returns the schema of a board file. `rookery-rules` has no struct to derive one from.
fn board() -> Schema {
    let seats =
        json_schema!({"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 16}});
    let mut schema = json_schema!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "description": "A board, and the game that is played on it.",
        "type": "object",
        "required": ["rules"],
        "additionalProperties": false,
        "properties": {
            "name": {"type": "string", "description": "The default is the file's."},
            "inventor": {"type": "string"},
            "rules": {"enum": Vec::from_iter(Configuration::rules_names()), "description": "The game to start from."},
            "riders": {"enum": ["free", "all-the-way", "halfling"]},
            "knights": {"enum": ["around", "jump"], "description": "Whether walls stop a knight."},
            "ending": {"enum": ["last-standing", "first-out"]},
            "turn_order": seats,
            "teams": {"type": "array", "items": seats, "description": "Lists of allies."},
            "quiet_plies": {
                "type": ["integer", "boolean"],
                "minimum": 1,
                "description": "Moves without progress that draw, or false for no limit.",
            },
            "board": {
                "type": "string",
                "description": "Ranks from the highest: . floor, # wall, + upgrade square, K k K3 pieces.",
            },
        },
    });
    if let Some(Value::Object(keys)) = schema.get_mut("properties") {
        keys.extend(
            RULE_KEYS.iter().map(|&(key, text)| (key.into(), json!({"description": text}))),
        );
    }
    schema
}
