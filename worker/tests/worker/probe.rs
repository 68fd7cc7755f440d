//! Trying an engine before any game is played.

use rookery_rules::Configuration;
use rookery_tournament::{Bundle, Conditions, Program};
use rookery_worker::{ProbeReport, StartError, probe};

use crate::mock::{Mock, programs};

fn try_out(mock: &Mock) -> Result<ProbeReport, StartError> {
    let boards = ["chess", "chess960", "alltheway", "gates-8x8"]
        .map(|name| Configuration::builtin(name).unwrap());
    probe(&mock.engine, &boards, &Conditions::default(), &programs(&[mock]))
}

#[test]
fn a_probe_names_each_mismatch_and_each_bad_option() {
    let mut mock = Mock::new(
        "x",
        "on_uci() { echo option name UCI_Variant type combo var alltheway var otherchess; echo uciok; }",
    );
    mock.engine.settings.options = vec![("Hash".into(), "1".into())];
    assert_eq!(try_out(&mock).unwrap().mismatches, []);

    mock.engine.settings.legal_moves = false;
    let ProbeReport { mismatches, option_problems, .. } = try_out(&mock).unwrap();
    assert_eq!(
        mismatches
            .iter()
            .map(|mismatch| mismatch
                .to_string()
                .split("; set legal_moves")
                .next()
                .unwrap()
                .to_owned())
            .collect::<Vec<_>>(),
        [
            r#"engine "x" cannot play chess960: it has no option UCI_Chess960"#,
            r#"engine "x" cannot play gates-8x8: it has no string option Board"#
        ]
    );
    assert_eq!(
        Vec::from_iter(option_problems.iter().map(ToString::to_string)),
        [r#"engine "x" has no option "Hash"; remove it from `options`"#]
    );
    rookery_worker::wait_for_quitting_engines();
    assert!(!mock.is_running());
}

#[test]
fn a_missing_program_is_a_spawn_failure() {
    let mut mock = Mock::new("x", "");
    mock.engine.program =
        Program::Bundle(Bundle { command: vec!["./missing".into()], ..Bundle::default() });
    let error = try_out(&mock).unwrap_err();
    assert!(
        error.is_spawn_failure()
            && error.to_string().starts_with(r#"engine "x": cannot run ./missing in "#),
        "{error}"
    );
}

#[test]
fn an_engine_that_exits_at_once_is_shown_with_its_standard_error() {
    let error = try_out(&Mock::new("x", "echo no net >&2; exit 1")).unwrap_err();
    let message = error.to_string();
    assert!(
        message.starts_with(r#"engine "x" ended at its start (exit status: 1)"#)
            && message.ends_with("no net"),
        "{error}"
    );
    assert!(!error.is_spawn_failure());
}
