//! The flags that end a game or a match early: `-resign`, `-draw` and `-sprt`.

use rookery_tournament::{Draw, Resign, SequentialTest, SprtModel};

use super::syntax::Flag;
use crate::Result;

/// Parses `-resign`. A `movecount` of 0 turns the rule off.
pub fn resign(flag: Flag, earlier: Option<Resign>) -> Result<Option<Resign>> {
    let mut rule = earlier.unwrap_or(Resign { score: 0, moves: 1, two_sided: false });
    for setting in flag.some_settings()? {
        match setting.key {
            "movecount" => rule.moves = setting.number()?,
            "score" => rule.score = setting.number()?,
            "twosided" => rule.two_sided = setting.boolean()?,
            _ => return Err(setting.unknown()),
        }
    }
    Ok((rule.moves > 0).then_some(rule))
}

/// Parses `-draw`. A `movecount` of 0 turns the rule off.
pub fn draw(flag: Flag, earlier: Option<Draw>) -> Result<Option<Draw>> {
    let mut rule = earlier.unwrap_or(Draw { score: 0, moves: 1, after: 0 });
    for setting in flag.some_settings()? {
        match setting.key {
            "movenumber" => rule.after = setting.number()?,
            "movecount" => rule.moves = setting.number()?,
            "score" => rule.score = setting.number()?,
            _ => return Err(setting.unknown()),
        }
    }
    Ok((rule.moves > 0).then_some(rule))
}

pub fn sprt(flag: Flag) -> Result<SequentialTest> {
    let (mut model, mut elo0, mut elo1, mut alpha, mut beta) =
        (SprtModel::Normalized, 0.0, 0.0, 0.05, 0.05);
    for setting in flag.some_settings()? {
        match setting.key {
            "elo0" => elo0 = setting.number()?,
            "elo1" => elo1 = setting.number()?,
            "alpha" => alpha = setting.number()?,
            "beta" => beta = setting.number()?,
            "model" => {
                model = setting.one_of(&[
                    ("normalized", SprtModel::Normalized),
                    ("logistic", SprtModel::Logistic),
                    ("bayesian", SprtModel::Bayesian),
                ])?;
            }
            _ => return Err(setting.unknown()),
        }
    }
    // The bounds are those that fastchess and cutechess print.
    let test = SequentialTest {
        elo0,
        elo1,
        alpha,
        beta,
        model,
        by_games: false,
        allows_for_overshoot: false,
    };
    rookery_arbiter::sprt(&test).map(|_| test).map_err(|cause| flag.error(cause))
}
