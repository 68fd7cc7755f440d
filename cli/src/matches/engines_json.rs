//! Cute Chess's list of engines, for `conf=` and `-engines`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use rookery_tournament::Protocol;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::engine_flags::{EngineFlags, TIMEOUT_SCALES};
use super::json::read_json;
use super::syntax::Setting;
use crate::Result;

const FILE: &str = "engines.json";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListedEngine {
    name: String,
    command: String,
    protocol: Protocol,
    working_directory: Option<PathBuf>,
    stderr_file: Option<PathBuf>,
    init_strings: Vec<String>,
    options: Vec<ListedOption>,
    restart: Option<Restart>,
    whitepov: bool,
    ponder: bool,
    debug: bool,
    timeout_scale_factor: Option<f64>,
    validate_claims: Option<bool>,
    /// Ignored, since the engine's own handshake says which variants it plays.
    #[serde(rename = "variants")]
    _variants: IgnoredAny,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Restart {
    Auto,
    On,
    Off,
}

/// An engine's option in `engines.json`. Its other keys serve only Cute Chess's dialogs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedOption {
    name: String,
    r#type: String,
    value: Value,
}

/// Reads `engines.json` from the current folder, or else from Cute Chess's settings folder. Entries
/// stay unparsed until a match uses them, so that a bad entry does not block the others.
fn read() -> Result<Vec<Value>> {
    let settings = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings = settings.or_else(|| Some(env::home_dir()?.join(".config")));
    let users = settings.map(|folder| folder.join("cutechess").join(FILE));
    let path = users.filter(|users| users.exists() && !Path::new(FILE).exists());
    read_json(&path.unwrap_or_else(|| FILE.into()), "conf= needs Cute Chess's list of engines")
}

pub fn names() -> Result<Vec<String>> {
    Ok(read()?.iter().filter_map(|entry| Some(entry["name"].as_str()?.to_owned())).collect())
}

/// Copies the settings of the `engines.json` entry that `conf` names into `engine`.
pub fn apply(conf: Setting, engine: &mut EngineFlags) -> Result<()> {
    let name = conf.text()?;
    let entry = read()?.into_iter().find(|entry| entry["name"] == name).ok_or_else(|| {
        conf.error("engines.json has no such engine; `rookery match -engines` lists them")
    })?;
    let listed = ListedEngine::deserialize(entry)
        .map_err(|cause| conf.error(format_args!("in {FILE}: {cause}")))?;
    if listed.validate_claims == Some(false) {
        return Err(conf.error(format_args!(
            "{FILE} turns validateClaims off, but results come from the rules, never from an engine's claim; remove that key"
        )));
    }
    for key in listed.unknown.keys() {
        warn!(
            "{FILE}: engine {name:?} has the key {key:?}, which neither Cute Chess nor Rookery reads"
        );
    }
    engine.timeout_scale = listed.timeout_scale_factor.filter(|&scale| scale != 1.0);
    if engine.timeout_scale.is_some_and(|scale| !TIMEOUT_SCALES.contains(&scale)) {
        return Err(
            conf.error(format_args!("in {FILE}, timeoutScaleFactor must be from 0.01 to 1000"))
        );
    }
    engine.name = listed.name;
    engine.command = listed.command;
    engine.protocol = listed.protocol;
    engine.dir = listed.working_directory.unwrap_or_default();
    engine.stderr = listed.stderr_file.filter(|path| !path.as_os_str().is_empty());
    engine.init =
        listed.init_strings.iter().flat_map(|text| text.lines()).map(String::from).collect();
    engine.restart = listed.restart == Some(Restart::On);
    engine.white_pov = listed.whitepov;
    engine.ponder = listed.ponder;
    engine.debug = listed.debug;
    // Cute Chess lists a button without pressing it.
    let options = listed.options.into_iter().filter(|option| option.r#type != "button");
    for ListedOption { name, value, .. } in options {
        match value {
            Value::Null => {}
            Value::String(text) => engine.set_option(&name, &text),
            other => engine.set_option(&name, &other.to_string()),
        }
    }
    Ok(())
}
