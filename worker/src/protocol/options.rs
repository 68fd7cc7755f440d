//! The options that an engine declares, and the lines that set them.

use rookery_rules::nearest_name;
use rookery_tournament::EngineOption;

use super::OptionValues;
use super::option_error::{Accepted, OptionError};

/// Declarations past this many bytes in all are ignored.
const MAX_DECLARED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct DeclaredOptions {
    declared: Vec<DeclaredOption>,
    bytes: usize,
    /// The engine's `threads` setting.
    pub threads: Option<u32>,
    pub threads_problem: Option<ThreadsProblem>,
}

/// Why an engine's `threads` setting could not be applied. This never fails a job, because a ladder
/// sets one thread count for all its bots, even for bots that cannot use it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ThreadsProblem {
    NoOption,
    /// The number is out of range. If it is too large, the engine is given its maximum.
    OutOfRange(OptionError),
}

#[derive(Default)]
pub(super) struct DeclaredOption {
    pub name: String,
    /// The option's type as UCI names it, such as `spin`.
    pub kind: String,
    pub default: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub choices: Vec<String>,
    pub setter: Setter,
    /// The value that the option was last set to.
    pub value: Option<String>,
}

/// The form of the line that sets an option.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Setter {
    #[default]
    Uci,
    Xboard,
    /// A command of its own, followed by the value.
    Command(&'static str),
}

impl DeclaredOptions {
    /// Adds the option that `read` parses from a line of `bytes` bytes, unless past the size limit.
    pub(super) fn declare(&mut self, bytes: usize, read: impl FnOnce() -> Option<DeclaredOption>) {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= MAX_DECLARED_BYTES {
            self.declared.extend(read());
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&DeclaredOption> {
        self.index(name).map(|index| &self.declared[index])
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut DeclaredOption> {
        self.index(name).map(|index| &mut self.declared[index])
    }

    pub fn list(&self) -> Vec<EngineOption> {
        let option = |it: &DeclaredOption| EngineOption {
            name: it.name.clone(),
            is_spin: it.kind == "spin",
            default: it.default.parse().ok(),
            min: it.min,
            max: it.max,
        };
        self.declared.iter().map(option).collect()
    }

    fn index(&self, name: &str) -> Option<usize> {
        let name = name.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        self.declared.iter().position(|option| option.name.eq_ignore_ascii_case(&name))
    }

    /// Writes the lines that set a user's options, and returns an error for each that is left out.
    /// The thread count comes first, since some engines clear their hash table with that many
    /// threads.
    pub fn set_all(&mut self, options: &OptionValues, out: &mut Vec<u8>) -> Vec<OptionError> {
        let counts_threads = |(name, _): &(String, String)| {
            name.eq_ignore_ascii_case("threads") || name.eq_ignore_ascii_case("cores")
        };
        if let Some(threads) = self.threads.filter(|_| !options.iter().any(counts_threads)) {
            self.threads_problem = self.set_threads(threads, out);
        }
        let (first, rest): (Vec<_>, Vec<_>) =
            options.iter().partition(|option| counts_threads(option));
        let ordered = first.into_iter().chain(rest);
        ordered.filter_map(|(name, value)| self.set(name, value, out).err()).collect()
    }

    fn set_threads(&mut self, threads: u32, out: &mut Vec<u8>) -> Option<ThreadsProblem> {
        let Some(name) = ["Threads", "cores"].into_iter().find(|name| self.get(name).is_some())
        else {
            return (threads > 1).then_some(ThreadsProblem::NoOption);
        };
        let error = self.set(name, &threads.to_string(), out).err()?;
        let option = self.get_mut(name)?;
        if let Some(most) = option.max.filter(|&most| most < threads.into()) {
            option.change(&most.to_string(), out);
        }
        Some(ThreadsProblem::OutOfRange(error))
    }

    /// Writes the line that sets one of a user's options.
    pub fn set(&mut self, name: &str, value: &str, out: &mut Vec<u8>) -> Result<(), OptionError> {
        let Some(option) = self.get_mut(name) else {
            let nearest = nearest_name(name, self.declared.iter().map(|option| &option.name));
            return Err(OptionError::Unknown { option: name.into(), nearest: nearest.cloned() });
        };
        if option.kind == "button" && value.eq_ignore_ascii_case("false") {
            return Ok(());
        }
        match option.accept(value) {
            Ok(value) => option.write(&value, out),
            Err(accepted) => {
                let is_no_number = option.kind == "spin" && value.parse::<f64>().is_err();
                let (option, value) = (option.name.clone(), value.to_owned());
                return Err(match is_no_number {
                    true => OptionError::NotANumber { option, value, accepted },
                    false => OptionError::BadValue { option, value, accepted },
                });
            }
        }
        Ok(())
    }
}

impl DeclaredOption {
    /// Returns the engine's own spelling of one of a combo's values.
    pub fn choice(&self, value: &str) -> Option<&str> {
        self.choices.iter().map(String::as_str).find(|choice| choice.eq_ignore_ascii_case(value))
    }

    /// Writes the line that sets the option, unless it has that value already.
    pub fn change(&mut self, value: &str, out: &mut Vec<u8>) {
        if self.value.as_ref().unwrap_or(&self.default) != value {
            self.write(value, out);
        }
    }

    /// Returns `value` as the engine spells it, or else the values that the option accepts.
    fn accept(&self, value: &str) -> Result<String, Accepted> {
        let lowercase = value.to_ascii_lowercase();
        match self.kind.as_str() {
            _ if value.contains(['\n', '\r', '\0']) => Err(Accepted::OneLine),
            "check" if self.setter == Setter::Xboard => match lowercase.as_str() {
                "true" | "1" => Ok("1".into()),
                "false" | "0" => Ok("0".into()),
                _ => Err(Accepted::Boolean),
            },
            "check" if lowercase == "true" || lowercase == "false" => Ok(lowercase),
            "check" => Err(Accepted::Boolean),
            "button" if lowercase == "true" || value.is_empty() => Ok(String::new()),
            "button" => Err(Accepted::Button),
            "combo" if let Some(choice) = self.choice(value) => Ok(choice.into()),
            "combo" => Err(Accepted::OneOf(self.choices.clone())),
            "spin" => {
                let (min, max) =
                    (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY));
                let fits = value.parse().is_ok_and(|number: f64| (min..=max).contains(&number));
                fits.then(|| value.into()).ok_or(Accepted::Number { min: self.min, max: self.max })
            }
            _ => Ok(value.into()),
        }
    }

    fn write(&mut self, value: &str, out: &mut Vec<u8>) {
        let line = match (self.setter, self.kind == "button") {
            (Setter::Uci, true) => format!("setoption name {}\n", self.name),
            (Setter::Uci, false) => format!("setoption name {} value {value}\n", self.name),
            (Setter::Xboard, true) => format!("option {}\n", self.name),
            (Setter::Xboard, false) => format!("option {}={value}\n", self.name),
            (Setter::Command(command), _) => format!("{command} {value}\n"),
        };
        out.extend_from_slice(line.as_bytes());
        self.value = Some(value.into());
    }
}
