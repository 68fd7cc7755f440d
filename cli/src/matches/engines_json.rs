//! Cute Chess's list of engines, for `conf=` and `-engines`.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use rookery_tournament::Protocol;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{
    engine_flags::{EngineFlags, TIMEOUT_SCALES},
    state::read_json,
    words::Setting,
};
use crate::{failure::Failure, output::warn};

const FILE: &str = "engines.json";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed {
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
    /// Cute Chess's note of what the engine declared. The engine's own handshake decides.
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

/// Its other keys describe the option to Cute Chess's dialogs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedOption {
    name: String,
    r#type: String,
    value: Value,
}

/// The file in the current folder, or else the one that Cute Chess keeps for the user. Only the
/// entries that a match uses are looked into, so that a bad one stops no other.
fn read() -> Result<Vec<Value>, Failure> {
    let settings = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings = settings.or_else(|| Some(env::home_dir()?.join(".config")));
    let users = settings.map(|folder| folder.join("cutechess").join(FILE));
    let path = users.filter(|users| users.exists() && !Path::new(FILE).exists());
    read_json(&path.unwrap_or_else(|| FILE.into()), "conf= needs Cute Chess's list of engines")
}

pub fn names() -> Result<Vec<String>, Failure> {
    Ok(read()?.iter().filter_map(|entry| Some(entry["name"].as_str()?.to_owned())).collect())
}

/// Sets all that the list says of the engine that `conf` names.
pub fn apply(conf: Setting, engine: &mut EngineFlags) -> Result<(), Failure> {
    let name = conf.text()?;
    let entry = read()?.into_iter().find(|entry| entry["name"] == name).ok_or_else(|| {
        conf.error("engines.json has no such engine; `rookery match -engines` lists them")
    })?;
    let listed = Listed::deserialize(entry)
        .map_err(|cause| conf.error(format_args!("in {FILE}: {cause}")))?;
    if listed.validate_claims == Some(false) {
        return Err(conf.error(format_args!(
            "{FILE} turns validateClaims off, but results come from the rules, never from an engine's claim; remove that key"
        )));
    }
    for key in listed.unknown.keys() {
        warn(format_args!(
            "{FILE}: engine {name:?} has the key {key:?}, which neither Cute Chess nor Rookery reads"
        ));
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
    for ListedOption { name, value, .. } in
        listed.options.into_iter().filter(|option| option.r#type != "button")
    {
        match value {
            Value::Null => {}
            Value::String(text) => engine.set_option(&name, &text),
            other => engine.set_option(&name, &other.to_string()),
        }
    }
    Ok(())
}
