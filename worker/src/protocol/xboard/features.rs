//! What an engine declares with `feature`.

use rookery_rules::Configuration;

use super::write_line;
use crate::protocol::options::{DeclaredOption, DeclaredOptions, Setter};
use crate::protocol::{OptionError, OptionValues};

/// Features that are accepted and ignored, since they concern only commands that are never sent.
const HARMLESS: [&str; 7] = ["analyze", "draw", "playother", "ics", "name", "pause", "debug"];
/// Commands that are set like options, each with its UCI name.
const MEMORY: [&str; 2] = ["memory", "Hash"];
const CORES: [&str; 2] = ["cores", "Threads"];

/// An engine that declares nothing speaks version 1, which is the default.
#[derive(Default)]
pub(crate) struct Features {
    pub name: Option<String>,
    /// The value of `feature done`, or `None` until the engine sends it.
    pub done: Option<bool>,
    pub ping: bool,
    pub setboard: bool,
    pub usermove: bool,
    pub san: bool,
    pub refuses_time: bool,
    pub refuses_reuse: bool,
    pub refuses_colors: bool,
    pub nps: bool,
    memory: bool,
    smp: bool,
    variants: String,
    pub(super) options: DeclaredOptions,
}

impl Features {
    /// Reads the rest of a `feature` line, and writes `accepted` or `rejected` for each feature.
    pub fn declare(&mut self, mut text: &str, reply: &mut Vec<u8>) {
        while let Some((name, rest)) = text.split_once('=') {
            let rest = rest.trim_start();
            let (value, rest) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            };
            if let Some(name) = name.split_whitespace().next_back() {
                let verdict = if self.accept(name, value) { "accepted" } else { "rejected" };
                write_line!(reply, "{verdict} {name}");
            }
            text = rest;
        }
    }

    /// Returns the engine's name for a built-in game, such as `king-of-the-hill`, if it lists it.
    pub fn listed_variant(&self, name: &str) -> Option<&str> {
        let mut listed = self.variants.split(',').map(str::trim);
        listed.find(|listed| Configuration::builtin_name(listed) == Some(name))
    }

    /// Writes the lines that set a user's options, and returns an error for each that is left out.
    pub fn set_options(&mut self, options: &OptionValues, out: &mut Vec<u8>) -> Vec<OptionError> {
        self.declare_commands();
        let errors = self.options.set_all(options, out);
        self.send_defaults(out);
        errors
    }

    /// Writes `memory` and `cores` if the engine has asked for them and no option has set them.
    fn send_defaults(&self, out: &mut Vec<u8>) {
        let is_set = |name| self.options.get(name).is_some_and(|option| option.value.is_some());
        if self.memory && !MEMORY.into_iter().any(is_set) {
            write_line!(out, "memory 16");
        }
        if self.smp && !CORES.into_iter().any(is_set) {
            write_line!(out, "cores 1");
        }
    }

    /// Declares `memory` and `cores` as options, and their UCI names, if the engine has them.
    fn declare_commands(&mut self) {
        let commands = [(self.memory, MEMORY), (self.smp, CORES)];
        for (_, names) in commands.into_iter().filter(|&(wanted, _)| wanted) {
            for name in names {
                let option = DeclaredOption { min: Some(1.0), ..command(name, "spin", names[0]) };
                self.options.declare(name.len(), || Some(option));
            }
        }
    }

    fn accept(&mut self, name: &str, value: &str) -> bool {
        let on = value != "0";
        match name {
            "done" => self.done = Some(on),
            "myname" => self.name = Some(value.into()),
            "ping" => self.ping = on,
            "setboard" => self.setboard = on,
            "usermove" => self.usermove = on,
            "san" => self.san = on,
            "time" => self.refuses_time = !on,
            "reuse" => self.refuses_reuse = !on,
            "colors" => self.refuses_colors = !on,
            "nps" => self.nps = on,
            "memory" => self.memory = on,
            "smp" => self.smp = on,
            "variants" => self.variants = value.into(),
            "egt" if value.split(',').any(|kind| kind.trim() == "syzygy") => {
                let option = command("SyzygyPath", "string", "egtpath syzygy");
                self.options.declare(value.len(), || Some(option));
            }
            "option" => {
                let Some(option) = read_option(value) else { return false };
                self.options.declare(value.len(), || Some(option));
            }
            // No signal is ever sent to ask something of an engine.
            "sigint" | "sigterm" => return !on,
            _ => return HARMLESS.contains(&name),
        }
        true
    }
}

fn command(name: &str, kind: &str, command: &'static str) -> DeclaredOption {
    let setter = Setter::Command(command);
    DeclaredOption { name: name.into(), kind: kind.into(), setter, ..DeclaredOption::default() }
}

/// Reads `NAME -KIND SETTINGS`.
fn read_option(text: &str) -> Option<DeclaredOption> {
    let words: Vec<_> = text.split_whitespace().collect();
    let (at, kind) = words.iter().enumerate().skip(1).find_map(|(at, word)| match *word {
        "-button" | "-save" | "-reset" => Some((at, "button")),
        "-string" | "-file" | "-path" => Some((at, "string")),
        "-spin" | "-slider" => Some((at, "spin")),
        "-check" | "-combo" => Some((at, &word[1..])),
        _ => None,
    })?;
    let number = |offset: usize| words.get(at + offset)?.parse().ok();
    let choice = |choice: &str| choice.trim().trim_start_matches('*').to_owned();
    Some(DeclaredOption {
        name: words[..at].join(" "),
        kind: kind.into(),
        min: number(2),
        max: number(3),
        choices: words[at + 1..].join(" ").split("///").map(choice).collect(),
        setter: Setter::Xboard,
        ..DeclaredOption::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_may_hold_spaces_and_equals_signs() {
        let (mut features, mut reply) = (Features::default(), Vec::new());
        features.declare(" myname=\"A b=c\"  ping=1 sigint=1 done=0", &mut reply);
        assert_eq!(
            (features.name.as_deref(), features.ping, features.done),
            (Some("A b=c"), true, Some(false))
        );
        assert_eq!(reply, b"accepted myname\naccepted ping\nrejected sigint\naccepted done\n");
    }
}
