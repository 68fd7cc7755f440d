//! The binary under the names that OpenBench and Fishtest run.

use super::folder;
use crate::support::ROOKERY;

#[test]
fn under_the_name_of_fastchess_it_gives_the_version_that_is_wanted_and_plays_a_match() {
    let folder = folder();
    folder
        .write("worker.py", "import sys\nFASTCHESS_SHA = \"58072f231dc1ae33\"\n")
        .write("testing/notes", "");
    folder.start_program("cp", &[ROOKERY, "testing/fastchess"]).wait().ok();
    let runner = folder.path("testing/fastchess").display().to_string();
    let run = |line: &str| {
        folder.start_program(&runner, &Vec::from_iter(line.split(' '))).wait().ok().stdout
    };
    assert!(run("--version").starts_with("fastchess alpha 1.8.2 00000000-58072f231dc1ae33\n"));
    let played =
        run("-engine cmd=./fool name=A -engine cmd=./fool name=B -each nodes=1 -rounds 1 -testEnv");
    assert!(
        played.contains("Ptnml(0-2): [0, 0, 1, 0, 0]") && played.contains("Finished match"),
        "{played}"
    );
}
