//! Finding a variant in a `variants.ini`, with the variants from which it inherits.

use std::collections::HashMap;

use super::{Section, export};
use crate::{BoardError, Configuration, Variant, nearest_name};

/// How many of a file's names an error lists.
const MAX_LISTED: usize = 20;

/// Why a variant cannot be imported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// A line is neither a heading, a key with a value, nor a comment.
    #[error("line {0} is not a [heading], a `key = value` or a # comment")]
    Syntax(usize),
    /// The file has several variants, with these names, and none was chosen.
    #[error("{}", match .0.len() {
        0 => "it has no variant; each begins with a heading such as [name:chess]".to_owned(),
        count => format!("choose one of its {count} variants with --name: {}", listed(.0)),
    })]
    NoName(Vec<String>),
    /// The file has no variant of this name. It has those of the second list.
    #[error("it has no variant {:?}; {}", .0, match nearest_name(.0, .1) {
        Some(meant) => format!("did you mean {meant:?}?"),
        None => format!("it has {}", listed(.1)),
    })]
    UnknownName(String, Vec<String>),
    /// A variant inherits from one that is not known.
    #[error(
        "it inherits from {0:?}, which is neither defined before it nor one of Rookery's games"
    )]
    UnknownParent(String),
    /// Each key that no board file can express, with its value.
    #[error("Rookery cannot honour {}", .0.join(", "))]
    Unsupported(Vec<String>),
    /// The keys convert to a board file that is not valid.
    #[error("the board file that it converts to is invalid: {0}")]
    Board(BoardError),
}

fn listed(names: &[String]) -> String {
    match names.len() {
        0 => "none".into(),
        1..=MAX_LISTED => names.join(", "),
        _ => format!("{}, …", names[..MAX_LISTED].join(", ")),
    }
}

struct Heading<'a> {
    name: &'a str,
    parent: Option<&'a str>,
    keys: Section,
}

/// Returns the variant's name, and the sections that define it, the oldest ancestor's first.
pub fn lineage(text: &str, name: Option<&str>) -> Result<(String, Vec<Section>), ImportError> {
    let mut headings = parse(text)?;
    let names = || headings.iter().map(|it| it.name.to_owned()).collect();
    // As in Fairy-Stockfish, a second variant of the same name is ignored.
    let places: HashMap<_, _> =
        headings.iter().enumerate().rev().map(|(at, it)| (it.name, at)).collect();
    let mut at = match (name, headings.len()) {
        (Some(name), _) => {
            *places.get(name).ok_or_else(|| ImportError::UnknownName(name.into(), names()))?
        }
        (None, 1) => 0,
        (None, _) => return Err(ImportError::NoName(names())),
    };
    let (name, mut sections) = (headings[at].name.to_owned(), Vec::new());
    loop {
        sections.push(std::mem::take(&mut headings[at].keys));
        let Some(parent) = headings[at].parent else { break };
        match places.get(parent).filter(|&&earlier| earlier < at) {
            Some(&earlier) => at = earlier,
            None => {
                sections.push(
                    builtin(parent).ok_or_else(|| ImportError::UnknownParent(parent.into()))?,
                );
                break;
            }
        }
    }
    sections.reverse();
    Ok((name, sections))
}

fn builtin(name: &str) -> Option<Section> {
    let game = Configuration::builtin(Configuration::builtin_name(name)?)?;
    let mut section =
        export::section(&game).ok().filter(|_| game.variant() != Variant::OtherChess)?;
    // Fairy-Stockfish's games with drops have the fifty-move rule, except for shogi's.
    if game.returns_captured_pieces() && !game.has_promoted_kinds() {
        section.retain(|(key, _)| key != "nMoveRule");
    }
    Some(section)
}

fn parse(text: &str) -> Result<Vec<Heading<'_>>, ImportError> {
    let mut headings: Vec<Heading> = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some((inside, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let (name, parent) =
                inside.split_once(':').map_or((inside, None), |(a, b)| (a, Some(b.trim())));
            headings.push(Heading { name: name.trim(), parent, keys: Vec::new() });
            continue;
        }
        let (heading, (key, value)) =
            headings.last_mut().zip(line.split_once('=')).ok_or(ImportError::Syntax(number))?;
        let value = value.split_once(" #").map_or(value, |(value, _comment)| value);
        heading.keys.push((key.trim().to_owned(), value.trim().to_owned()));
    }
    Ok(headings)
}
