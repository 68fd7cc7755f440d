//! `rookery rate`: standings from anyone's PGN.

use std::{mem, path::PathBuf};

use rookery_arbiter::{GameCollector, SkippedGames, mark_anchored, read_pgn};
use rookery_proto::v1::Standing;
use rookery_rules::nearest_name;
use rookery_stats::rate_anchored;
use serde_json::json;

use crate::status::standings;
use crate::{Output, Result, parsers};

/// The most engines in a crosstable, whose size grows with the square of their number.
const MAX_CROSSED: usize = 200;

/// Rate the players of PGN files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery rate games.pgn --anchor stockfish=3500")]
pub struct Arguments {
    /// PGN, plain or packed with gzip, zip, zstd, xz or bzip2
    #[arg(required = true, value_name = "FILE.pgn")]
    files: Vec<PathBuf>,
    /// Hold an engine at this rating; may be repeated. Without any, the mean is 0
    #[arg(long = "anchor", value_name = "NAME=ELO", value_parser = parsers::anchor)]
    anchors: Vec<(String, f64)>,
    /// Add wins, draws and losses between every two engines, for the best 200
    #[arg(long)]
    crosstable: bool,
}

pub fn run(arguments: &Arguments, out: Output) -> Result<()> {
    let mut games = GameCollector::default();
    for file in &arguments.files {
        let read = read_pgn(file, file, &mut |name, game| games.add(name, game));
        for (name, error) in
            read.map_err(|cause| bad_input!("cannot read {}: {cause}", file.display()))?
        {
            warn!("{}: cannot read past line {}: {error}", name.display(), error.line());
            games.add_broken(&name, &error);
        }
    }
    report("unfinished", &games.unfinished);
    report("unreadable", &games.unreadable);
    let rated = games.played.count();
    if rated == 0 {
        let files: Vec<_> = arguments.files.iter().map(|file| file.to_string_lossy()).collect();
        return Err(bad_input!(
            "{}: no finished game to rate; give PGN with White, Black and Result tags",
            files.join(", ")
        ));
    }
    let anchors = find_anchors(&arguments.anchors, &games.names)?;
    let (layouts, (tallies, repeated)) = (games.boards.layouts(), games.played.into_tallies());
    let ratings = rate_anchored(games.names.len(), &layouts, &tallies, &anchors);
    let entry = |engine| Standing { engine, ..Default::default() };
    let entries = games.names.into_iter().map(entry).collect();
    let crossed = if arguments.crosstable { MAX_CROSSED } else { 0 };
    let mut ranked = rookery_arbiter::standings(entries, &ratings, &layouts, &tallies, crossed);
    mark_anchored(
        &mut ranked,
        &Vec::from_iter(arguments.anchors.iter().map(|(name, _)| name.as_str())),
    );
    // Freeing millions of small vectors would only delay the exit.
    mem::forget(tallies);

    let groups = ranked.iter().filter_map(|standing| standing.group).max().unwrap_or(1);
    let (unfinished, unreadable) = (games.unfinished.count, games.unreadable.count);
    if out.json {
        if groups > 1 {
            warn!("{groups} groups never met; compare ratings only within a group");
        }
        return out.json(&json!({
            "standings": standings::json(&ranked),
            "games": rated,
            "unfinished": unfinished,
            "unreadable": unreadable,
            "repeated": repeated,
            "groups": groups,
        }));
    }
    out.text(format_args!(
        "{}\n\nGames: {rated} rated, {unfinished} unfinished, {unreadable} unreadable, {repeated} repeated",
        standings::text_crossing(&ranked, crossed.min(ranked.len()))
    ))
}

fn report(kind: &str, SkippedGames { count, first, .. }: &SkippedGames) {
    if *count > 0 {
        let more = if *count > first.len() as u64 { "\n  …" } else { "" };
        warn!("{kind} games, left out: {count}\n  {}{more}", first.join("\n  "));
    }
}

fn find_anchors(given: &[(String, f64)], names: &[String]) -> Result<Vec<(usize, f64)>> {
    let find = |(name, elo): &(String, f64)| {
        if given.iter().any(|other| other.0 == *name && other.1 != *elo) {
            return Err(bad_input!("--anchor gives `{name}` two ratings; keep one"));
        }
        let engine = names.iter().position(|known| known == name).ok_or_else(|| {
            let hint = match nearest_name(name, names.iter()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => "give a name as the games' White and Black tags have it".to_owned(),
            };
            bad_input!("--anchor: no rated game has `{name}`; {hint}")
        })?;
        Ok((engine, *elo))
    };
    given.iter().map(find).collect()
}
