//! Reading a list of people: a name, an e-mail address or both on each line, as typed or as a spreadsheet saves them.

use csv::{ReaderBuilder, Trim};

const MAX_PEOPLE: usize = 1_000;
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub(super) struct Person {
    pub line: usize,
    /// Empty if the line has only an address.
    pub name: String,
    pub address: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ListError {
    #[error("the list has nobody; write a name, an e-mail address or both on each line")]
    Empty,
    #[error("the list is past the limit of {MAX_PEOPLE} people or 1 MiB; split it")]
    TooLong,
    #[error(
        "line {0} has several e-mail addresses; put each person on a line of their own, or add the headings \"Name\" and \"Email\""
    )]
    SeveralAddresses(usize),
    #[error("lines {0} and {1} have the same person; if they are two, add their e-mail addresses")]
    Repeated(usize, usize),
    #[error(
        "line {0} has a character that was not saved as UTF-8; save the file as \"CSV UTF-8\", or paste its text"
    )]
    Encoding(usize),
    #[error("line {0} has headings; remove the lines above it")]
    LateHeading(usize),
    #[error("line {0} has {1:?} for an e-mail address; correct it, or leave it out")]
    NotAnAddress(usize, String),
    #[error(
        "it is unclear which cells of line {0} are the name; add the headings \"Name\" and \"Email\""
    )]
    UnclearName(usize),
    #[error("line {0}: {1}")]
    Csv(usize, csv::Error),
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Name,
    Address,
    Other,
}

pub(super) fn read(text: &str) -> Result<Vec<Person>, ListError> {
    if text.len() > MAX_BYTES {
        return Err(ListError::TooLong);
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut people, mut columns) = (Vec::<Person>::new(), None);
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| {
        !["#", "```", "sep="].iter().any(|mark| text.trim_start().starts_with(mark))
    }) {
        let cells = cells(text).map_err(|cause| ListError::Csv(line, cause))?;
        if cells.iter().all(String::is_empty) {
            continue;
        } else if is_heading(&cells) {
            if !people.is_empty() || columns.is_some() {
                return Err(ListError::LateHeading(line));
            }
            columns = Some(Vec::from_iter(cells.iter().map(|cell| column_of(cell))));
            continue;
        } else if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(ListError::Encoding(line));
        }
        let person = person(line, &cells, columns.as_deref())?;
        let key = |it: &Person| it.address.as_ref().unwrap_or(&it.name).to_lowercase();
        if let Some(same) = people.iter().find(|other| key(other) == key(&person)) {
            return Err(ListError::Repeated(same.line, line));
        } else if people.len() == MAX_PEOPLE {
            return Err(ListError::TooLong);
        }
        people.push(person);
    }
    if people.is_empty() { Err(ListError::Empty) } else { Ok(people) }
}

/// Cells that are pasted from a spreadsheet have tabs between them, and some locales save semicolons.
fn cells(line: &str) -> csv::Result<Vec<String>> {
    let delimiter =
        [b'\t', b';'].into_iter().find(|it| line.as_bytes().contains(it)).unwrap_or(b',');
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .trim(Trim::All)
        .from_reader(line.as_bytes());
    Ok(reader.records().next().transpose()?.unwrap_or_default().iter().map(String::from).collect())
}

fn column_of(heading: &str) -> Column {
    let letters =
        String::from_iter(heading.to_lowercase().chars().filter(char::is_ascii_alphabetic));
    let letters = letters.trim_start_matches("student").trim_start_matches("pupil");
    let kinds =
        ["", "first", "last", "full", "given", "family", "sur", "fore", "display", "vor", "nach"];
    match letters {
        "" if heading.contains(|it: char| it.is_ascii_alphabetic()) => Column::Name,
        _ if letters.strip_suffix("name").is_some_and(|kind| kinds.contains(&kind)) => Column::Name,
        _ if letters == "mail" || letters.starts_with("email") => Column::Address,
        _ => Column::Other,
    }
}

fn is_heading(cells: &[String]) -> bool {
    let is_data = |cell: &String| cell.contains(|it: char| it == '@' || it.is_ascii_digit());
    cells.iter().any(|cell| !is_data(cell) && column_of(cell) != Column::Other)
        && !cells.iter().any(|cell| cell.contains('@'))
}

/// Without headings, the name is one cell, or two that are side by side. Any more might be a grade, which must not be shown.
fn person(line: usize, cells: &[String], columns: Option<&[Column]>) -> Result<Person, ListError> {
    let has_words = |cell: &String| {
        cell.split_whitespace()
            .any(|word| !word.contains('@') && word.contains(char::is_alphabetic))
    };
    let with_words = Vec::from_iter((0..cells.len()).filter(|&at| has_words(&cells[at])));
    if columns.is_none() && with_words.last() > with_words.first().map(|first| first + 1).as_ref() {
        return Err(ListError::UnclearName(line));
    }
    let (mut words, mut addresses) = (Vec::new(), Vec::new());
    for (at, cell) in cells.iter().enumerate() {
        let is_name = match columns.map(|all| (all.get(at), all.contains(&Column::Address))) {
            None => has_words(cell),
            Some((Some(Column::Name), _)) => true,
            Some((Some(Column::Address), _)) if !cell.is_empty() && !cell.contains('@') => {
                return Err(ListError::NotAnAddress(line, cell.clone()));
            }
            Some((Some(Column::Address), _) | (_, false)) => false,
            Some((_, true)) => continue,
        };
        for word in cell
            .split(|it: char| it.is_whitespace() || "<>".contains(it))
            .filter(|word| !word.is_empty())
        {
            if word.contains('@') {
                addresses.push(word.trim_start_matches("mailto:").to_owned());
            } else if is_name {
                words.push(word);
            }
        }
    }
    match addresses.len() {
        2.. => Err(ListError::SeveralAddresses(line)),
        _ => Ok(Person { line, name: words.join(" "), address: addresses.pop() }),
    }
}

#[test]
fn a_list_is_the_same_however_it_was_saved() {
    for text in [
        "Ada Lovelace <ada@example.org>\nbob@example.org\nCé",
        "\u{feff}First name;Last name;E-mail;Group\r\nAda;Lovelace;ada@example.org;B\r\n;;bob@example.org;A\r\n;;;\r\nCé;;;A\r\n",
        "17\tAda Lovelace\tada@example.org\n\n18\t\tbob@example.org\n19\tCé\t",
        "email,name\nada@example.org,\"Ada Lovelace\"\nbob@example.org,\n,Cé\n",
    ] {
        let people = Vec::from_iter(
            read(text)
                .unwrap()
                .into_iter()
                .map(|it| format!("{}|{}", it.name, it.address.unwrap_or_default())),
        );
        assert_eq!(people, ["Ada Lovelace|ada@example.org", "|bob@example.org", "Cé|"], "{text}");
    }
    assert!(matches!(read("a@example.org, b@example.org"), Err(ListError::SeveralAddresses(1))));
    let with_parent =
        read("sep=,\nNachname,Vorname,Parent email,E-Mail-Adresse\nNg,Eve,p@x.org,e@x.org")
            .unwrap();
    assert_eq!(
        with_parent,
        [Person { line: 3, name: "Ng Eve".into(), address: Some("e@x.org".into()) }]
    );
    assert!(matches!(
        read("Class 7b,,\nName,Email,Grade\nEve,e@x.org,D-"),
        Err(ListError::LateHeading(2))
    ));
    assert!(matches!(read("Eve Ng,e@x.org,D-"), Err(ListError::UnclearName(1))));
    assert!(matches!(read("Name,Email\nEve,e.x.org"), Err(ListError::NotAnAddress(2, _))));
    assert!(matches!(read("Ada\nBob\nada"), Err(ListError::Repeated(1, 3))));
}
