//! A knockout's bracket, the rulings, and the next stage.

use rookery_proto::v1::{KnockoutMatch, Standing, TournamentStatus};
use rookery_tournament::OrganiserRuling;
use rookery_web::wording;

/// Returns a paragraph for each of these that the tournament has, each after a blank line.
pub fn text(status: &TournamentStatus) -> String {
    let mut text = String::new();
    for round in status.bracket.chunk_by(|a, b| a.round == b.round) {
        text += &format!("\n\n{}", wording::knockout_round(round));
        text.extend(round.iter().map(|it| format!("\n  {}", line(it, &status.standings))));
    }
    if !status.rulings.is_empty() {
        text += "\n\nRulings";
        text.extend(status.rulings.iter().map(|it| format!("\n  {}", OrganiserRuling::from(it))));
    }
    text.extend(
        status
            .next_stage
            .as_ref()
            .map(|id| format!("\n\nNext stage: {id}, with the top {}", status.advancing())),
    );
    text
}

fn line(game: &KnockoutMatch, standings: &[Standing]) -> String {
    let name = |at: usize| game.sides[at].engine.as_deref().unwrap_or("?");
    match &game.sides[..] {
        [upper, lower] => {
            let winner =
                game.winner.as_ref().map(|winner| format!(", won by {winner}")).unwrap_or_default();
            let walkover = if is_walkover(game, standings) { " in a walkover" } else { "" };
            format!(
                "{} {}–{} {}{winner}{walkover}",
                name(0),
                wording::points(upper.points),
                wording::points(lower.points),
                name(1)
            )
        }
        [_] => format!("{} has a bye", name(0)),
        _ => String::new(),
    }
}

/// Returns whether the loser, who was not behind, has left the tournament.
fn is_walkover(game: &KnockoutMatch, standings: &[Standing]) -> bool {
    let side = |has_won| game.sides.iter().find(|side| (side.engine == game.winner) == has_won);
    let (Some(winner), Some(loser)) = (side(true), side(false)) else { return false };
    let has_left = |it: &Standing| {
        it.engine == loser.engine() && (it.withdrawn || it.suspended || it.disqualified)
    };
    game.winner.is_some() && loser.points >= winner.points && standings.iter().any(has_left)
}
