//! The `option` lines of a handshake.

use crate::{protocol::options::DeclaredOption, text::words};

pub(super) fn read(line: &[u8]) -> Option<DeclaredOption> {
    let words: Vec<_> = words(line).map(String::from_utf8_lossy).collect();
    // A name may hold the word `type` itself.
    let is_kind = |word: &str| ["check", "spin", "combo", "button", "string"].contains(&word);
    let typed_at = words.windows(2).position(|pair| pair[0] == "type" && is_kind(&pair[1]));
    let name_end =
        typed_at.or_else(|| words.iter().position(|word| word == "type")).unwrap_or(words.len());
    let name =
        words.get(2..name_end).filter(|name| words[1] == "name" && !name.is_empty())?.join(" ");
    let kind = words.get(name_end + 1).map_or("", AsRef::as_ref);
    let mut option = DeclaredOption { name, kind: kind.into(), ..DeclaredOption::default() };

    let is_key = |word: &str| kind != "string" && ["default", "min", "max", "var"].contains(&word);
    for field in words.get(name_end + 2..).unwrap_or_default().chunk_by(|_, next| !is_key(next)) {
        let value = field[1..].join(" ");
        match field[0].as_ref() {
            "default" => option.default = value,
            "min" => option.min = value.parse().ok(),
            "max" => option.max = value.parse().ok(),
            "var" => option.choices.push(value),
            _ => {}
        }
    }
    Some(option)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{OptionError, options::DeclaredOptions};

    fn set(name: &str, value: &str) -> Result<String, OptionError> {
        let mut options = DeclaredOptions::default();
        for line in [
            "option",
            "option name",
            "option name type spin",
            "option name Hash type spin default 16 min 1 max 1024",
            "option  name Book type\ttype combo default Very Solid var Very Solid var Wild",
            "option name Ponder type check default false",
            "option name Clear Hash type button",
            "option name Log type string default min max",
        ] {
            options.declare(line.len(), || read(line.as_bytes()));
        }
        let mut out = Vec::new();
        options.set(name, value, &mut out).map(|()| String::from_utf8(out).unwrap())
    }

    #[test]
    fn names_and_values_are_sent_as_the_engine_spells_them() {
        assert_eq!(
            set("book TYPE", "very solid").unwrap(),
            "setoption name Book type value Very Solid\n"
        );
        assert_eq!(set("ponder", "True").unwrap(), "setoption name Ponder value true\n");
        assert_eq!(set("Clear Hash", "true").unwrap(), "setoption name Clear Hash\n");
        assert_eq!(set("Log", "a  b.txt").unwrap(), "setoption name Log value a  b.txt\n");
    }

    #[test]
    fn the_error_for_a_bad_value_lists_the_accepted_ones() {
        for (name, value, hint) in [
            ("Hash", "1025", "give a number from 1 to 1024"),
            ("Hash", "big", "give a number from 1 to 1024"),
            ("Ponder", "1", "give true or false"),
            ("Book type", "Tame", "give one of Very Solid, Wild"),
            ("Log", "a\nquit", "give one line of text"),
            ("Hsah", "1", "did you mean \"Hash\"?"),
        ] {
            let error = set(name, value).unwrap_err().to_string();
            assert!(error.ends_with(hint), "{error}");
        }
    }
}
