//! How workers build a bot that is one file of source code.

use std::path::Path;

use rookery_tournament::Bundle;

/// Returns the build and the command for a file of C, C++, Rust or Java, going by its extension.
pub(super) fn bundle_for(file: &str) -> Option<Bundle> {
    let quoted = shlex::try_quote(&format!("./{file}")).ok()?.into_owned();
    let (stem, extension) =
        (Path::new(file).file_stem()?.to_str()?, Path::new(file).extension()?.to_str()?);
    let program = || vec!["./bot"];
    let (build, command) = match &*extension.to_lowercase() {
        "c" => (format!("gcc -O2 -o bot -x c {quoted} -lm"), program()),
        "cpp" | "cc" | "cxx" => {
            (format!("g++ -std=c++20 -O2 -pthread -o bot -x c++ {quoted}"), program())
        }
        "rs" => (format!("rustc --edition 2021 --crate-name bot -O -o bot {quoted}"), program()),
        "java" => (format!("javac -d . {quoted}"), vec!["java", "-XX:MaxRAMPercentage=60", stem]),
        _ => return None,
    };
    Some(Bundle {
        command: command.into_iter().map(String::from).collect(),
        build: Some(build),
        ..Bundle::default()
    })
}
