//! Messages name the keys of a tournament file. A match has flags instead.

use crate::failure::Failure;

/// Phrases come before the keys that they hold.
const FLAGS: [(&str, &str); 10] = [
    ("give the openings a book or `random_plies`", "add -openings file=BOOK"),
    ("leave this out of its `configurations`", "choose another -variant"),
    ("set legal_moves = true", "give it legal_moves=true"),
    ("a `time_control` of time or depth", "tc=, st= or depth= instead"),
    ("a `time_control` with one of them", "only one of them"),
    ("`command`, `files` and `options`", "cmd=, dir= and options"),
    ("`start_timeout`", "-startup-ms"),
    ("`protocol`", "proto="),
    ("`command`", "cmd="),
    ("`dir`", "dir="),
];

/// Indented lines quote an engine, and stay as they are.
pub fn in_flags(message: &str) -> String {
    let in_flags = |line: &str| match line.starts_with(' ') {
        true => line.to_owned(),
        false => FLAGS.iter().fold(line.to_owned(), |text, (key, flag)| text.replace(key, flag)),
    };
    message.split_inclusive('\n').map(in_flags).collect()
}

pub fn failure_in_flags(failure: Failure) -> Failure {
    match failure {
        Failure::Input(message) => Failure::Input(in_flags(&message)),
        Failure::Running(message) => Failure::Running(in_flags(&message)),
        Failure::Silent => Failure::Silent,
    }
}
