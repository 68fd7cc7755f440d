//! What an engine declares with `feature`.

use super::write_line;
use crate::protocol::{
    OptionError,
    options::{Declared, DeclaredOptions, Setter},
};

/// Features that ask nothing of a referee, or only that it leave something unsent.
const HARMLESS: [&str; 7] = ["analyze", "draw", "playother", "ics", "name", "pause", "debug"];
/// Commands that are set like options, each with its UCI name.
const MEMORY: [&str; 2] = ["memory", "Hash"];
const CORES: [&str; 2] = ["cores", "Threads"];

pub(crate) struct Features {
    pub name: Option<String>,
    /// `None` until it says whether it has declared them all.
    pub done: Option<bool>,
    pub ping: bool,
    pub setboard: bool,
    pub usermove: bool,
    pub san: bool,
    pub time: bool,
    pub reuse: bool,
    pub colors: bool,
    pub nps: bool,
    memory: bool,
    smp: bool,
    variants: String,
    pub(super) options: DeclaredOptions,
}

/// An engine that declares nothing speaks version 1.
impl Default for Features {
    fn default() -> Self {
        Self {
            name: None,
            done: None,
            ping: false,
            setboard: false,
            usermove: false,
            san: false,
            time: true,
            reuse: true,
            colors: true,
            nps: false,
            memory: false,
            smp: false,
            variants: String::new(),
            options: DeclaredOptions::default(),
        }
    }
}

impl Features {
    /// Takes in the rest of a `feature` line, and accepts or rejects each part.
    pub fn declare(&mut self, mut text: &str, reply: &mut Vec<u8>) {
        while let Some((name, rest)) = text.split_once('=') {
            let rest = rest.trim_start();
            let (value, rest) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            };
            if let Some(name) = name.split_whitespace().next_back() {
                let verdict = if self.take(name, value) { "accepted" } else { "rejected" };
                write_line!(reply, "{verdict} {name}");
            }
            text = rest;
        }
    }

    pub fn has_variant(&self, name: &str) -> bool {
        self.variants.split(',').any(|listed| listed.trim() == name)
    }

    /// Writes the lines that set a user's options, and says what is wrong with any that it leaves out.
    pub fn set_options(
        &mut self,
        threads: Option<u32>,
        options: &[(String, String)],
        out: &mut Vec<u8>,
    ) -> Vec<OptionError> {
        self.declare_commands();
        let complaints = self.options.set_all(threads, options, out);
        self.send_defaults(out);
        complaints
    }

    /// The commands that it has asked to be sent before any game, unless `options` have been.
    fn send_defaults(&self, out: &mut Vec<u8>) {
        let is_set = |names: [&str; 2]| {
            names
                .iter()
                .any(|name| self.options.get(name).is_some_and(|option| option.value.is_some()))
        };
        if self.memory && !is_set(MEMORY) {
            write_line!(out, "memory 16");
        }
        if self.smp && !is_set(CORES) {
            write_line!(out, "cores 1");
        }
    }

    /// Makes options of the commands that it has asked for, under their UCI names too.
    fn declare_commands(&mut self) {
        let commands = [(self.memory, MEMORY), (self.smp, CORES)];
        for (_, names) in commands.into_iter().filter(|&(wanted, _)| wanted) {
            for name in names {
                let option = Declared { min: Some(1.0), ..command(name, "spin", names[0]) };
                self.options.declare(name.len(), || Some(option));
            }
        }
    }

    fn take(&mut self, name: &str, value: &str) -> bool {
        let on = value != "0";
        match name {
            "done" => self.done = Some(on),
            "myname" => self.name = Some(value.into()),
            "ping" => self.ping = on,
            "setboard" => self.setboard = on,
            "usermove" => self.usermove = on,
            "san" => self.san = on,
            "time" => self.time = on,
            "reuse" => self.reuse = on,
            "colors" => self.colors = on,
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

fn command(name: &str, kind: &str, command: &'static str) -> Declared {
    let setter = Setter::Command(command);
    Declared { name: name.into(), kind: kind.into(), setter, ..Declared::default() }
}

/// Reads `NAME -KIND SETTINGS`.
fn read_option(text: &str) -> Option<Declared> {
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
    Some(Declared {
        name: words[..at].join(" "),
        kind: kind.into(),
        min: number(2),
        max: number(3),
        choices: words[at + 1..].join(" ").split("///").map(choice).collect(),
        setter: Setter::Xboard,
        ..Declared::default()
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
