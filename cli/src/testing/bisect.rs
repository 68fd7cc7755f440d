//! `rookery bisect`: finding the commit that lost strength.
//!
//! Each commit that is tried has a tournament against the good one, which grows by a few rounds at a time.

use std::collections::hash_map::{Entry, HashMap};

use rookery_client::Client;
use rookery_files::{EngineProject, LoadedTournament, Revision, StageRequest};
use rookery_proto::v1::{State, TournamentStatus};
use rookery_stats::{Bisection, Finding};
use rookery_tournament::{ContentHash, Engine, Program, TimeControl, Tournament};
use serde_json::json;

use super::UNDECIDED;
use super::engines::{BASE, DEV, LocalWorkerArguments, engine_of, open_project};
use super::place::{Place, PlaceArguments};
use crate::output::{align_right, table};
use crate::runtime::stop_token;
use crate::{CommandError, Output, Result, bad_input, failed, parsers};

/// The fewest pairs of games between two choices of a commit.
const MIN_STEP_ROUNDS: u64 = 8;
/// A step adds this share of a commit's rounds so far, so that many workers have enough to do.
const GROWTH_DIVISOR: u64 = 8;

/// Find the commit that lost strength, in the engine in this Git repository
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery bisect v2.0 master --time-control 2+0.02")]
pub struct Arguments {
    /// A revision from before the loss
    good: String,
    /// A later revision that is weaker
    bad: String,
    /// The preset whose settings the games have [default: stc]
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// The time control, in place of the preset's
    #[arg(long, value_name = "TC")]
    time_control: Option<TimeControl>,
    /// Stop once the answer is this likely
    #[arg(long, value_name = "P", default_value_t = Bisection::USUAL_CONFIDENCE, value_parser = parsers::confidence)]
    confidence: f64,
    /// Start no more games after this many, and exit with 4
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_games: u64,
    #[command(flatten)]
    pub place: PlaceArguments,
    #[command(flatten)]
    worker: LocalWorkerArguments,
}

struct Search<'a> {
    project: &'a EngineProject,
    client: Client,
    commits: &'a [Revision],
    /// The good commit against itself. Each commit's tournament is a copy, with that commit as its first engine.
    template: &'a Tournament,
    /// Stored tournaments with this prefix have the same good commit and settings.
    name_prefix: String,
    tried: HashMap<usize, Tournament>,
    bisection: Bisection,
}

enum Step {
    /// All the commit's wins, draws and losses so far.
    Played([u64; 3]),
    /// Why the commit cannot be played.
    Skipped(String),
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { good, bad, preset, time_control, confidence, max_games, place, worker } =
        arguments;
    let (stop, project) = (stop_token()?, open_project()?);
    let [good, bad] = [good, bad].map(|name| project.repository.revision(&name).map_err(bad_input));
    let (good, bad) = (good?, bad?);
    let commits = project.repository.commits_between(&good, &bad).map_err(bad_input)?;
    let preset =
        preset.unwrap_or(if time_control.is_some() { "default" } else { "stc" }.to_owned());
    let mut place = place.open(project.books.clone()).await?;
    let template = template(
        &project,
        place.client(),
        &good,
        StageRequest { preset, time_control, ..Default::default() },
    )
    .await?;

    let settings_hash =
        ContentHash::of(&serde_json::to_vec(&template.tournament).map_err(failed)?).to_string();
    let mut search = Search {
        project: &project,
        client: place.client().clone(),
        commits: &commits,
        template: &template.tournament,
        name_prefix: format!("bisect-{}-{settings_hash:.6}", good.short_commit()),
        tried: HashMap::new(),
        bisection: Bisection::new(commits.len()),
    };
    let searching = stop.run_until_cancelled(search.run(confidence, max_games));
    let ended = match &mut place {
        Place::Cluster(_) => searching.await,
        Place::Here(lab) => {
            lab.work_until(worker.settings(std::slice::from_ref(&template))?, searching).await?
        }
    };
    place.close().await?;
    ended.ok_or_else(|| failed("interrupted; run the same command to go on"))??;
    print(&search.bisection, &commits, confidence, out)?;
    let finding = search.bisection.finding();
    let is_untested =
        finding.commits.is_some_and(|range| search.bisection.results[*range.end()].is_none());
    if finding.confidence >= confidence && !is_untested {
        Ok(())
    } else {
        Err(CommandError::Verdict(UNDECIDED))
    }
}

/// Also uploads the good commit's source, and any book.
async fn template(
    project: &EngineProject,
    client: &Client,
    good: &Revision,
    request: StageRequest,
) -> Result<LoadedTournament> {
    let (base, source) = engine_of(project, BASE, good, None, &[])?;
    let engines = [DEV, BASE].map(|name| Engine {
        name: name.to_owned(),
        program: with_any_bench(&base),
        ..base.clone()
    });
    let mut loaded = project.stage(&request, "bisect".to_owned(), engines).map_err(bad_input)?;
    // A commit that crashes has lost strength too, so none is suspended.
    (loaded.tournament.sprt, loaded.tournament.max_faults, loaded.tournament.seed) = (None, 0, 0);
    loaded.sources.extend(source.paths.clone());
    client.upload(&loaded.tournament, &loaded.sources).await?;
    Ok(loaded)
}

/// An old commit with a wrong `Bench:` line must still be played. The bench only runs, since `nps` needs it.
fn with_any_bench(engine: &Engine) -> Program {
    let mut program = engine.program.clone();
    if let Program::Bundle(bundle) = &mut program {
        bundle.bench = Some(Default::default());
    }
    program
}

impl Search<'_> {
    async fn run(&mut self, confidence: f64, max_games: u64) -> Result<()> {
        let mut stored = HashMap::new();
        for status in self.client.tournaments(None).await? {
            let commit =
                (0..self.commits.len()).find(|&commit| self.name_of(commit) == status.name);
            if let Some(commit) =
                commit.filter(|it| !stored.contains_key(it) && status.state() != State::Cancelled)
            {
                self.bisection.results[commit] =
                    Some(results_of(&self.client.status(&status.id).await?));
                stored.insert(commit, status.id);
            }
        }
        let mut last_error = None;
        while self.bisection.finding().confidence < confidence
            && games(self.bisection.results_from(0)) < max_games
        {
            let Some(commit) = self.bisection.next_commit() else { break };
            match self.play_step(commit, &mut stored).await? {
                Step::Played(results) => self.bisection.results[commit] = Some(results),
                Step::Skipped(error) => {
                    warn!("skipping {}: {error}", self.commits[commit].short_commit());
                    (self.bisection.results[commit], last_error) = (None, Some(error));
                }
            }
            let total = games(self.bisection.results_from(0));
            note!("{total} games. Best guess: {}", answer(&self.bisection.finding(), self.commits));
        }
        match last_error.filter(|_| self.bisection.next_commit().is_none()) {
            Some(error) => Err(failed!("no commit can be played: {error}")),
            None => Ok(()),
        }
    }

    /// Plays some more games of one commit.
    async fn play_step(
        &mut self,
        commit: usize,
        stored: &mut HashMap<usize, String>,
    ) -> Result<Step> {
        let (revision, name) = (&self.commits[commit], self.name_of(commit));
        let tournament = match self.tried.entry(commit) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (engine, source) = match engine_of(self.project, DEV, revision, None, &[]) {
                    Err(CommandError::BadInput(cause)) => return Ok(Step::Skipped(cause)),
                    packed => packed?,
                };
                let seed = u64::from_str_radix(revision.short_commit(), 16).unwrap_or_default();
                let mut tournament = Tournament { name, seed, ..self.template.clone() };
                tournament.engines[0].program = with_any_bench(&engine);
                self.client.upload(&tournament, &source.paths).await?;
                new.insert(tournament)
            }
        };
        let games_per_round = 2 * tournament.boards.len() as u64;
        let planned = match stored.get(&commit) {
            Some(id) => self.client.status(id).await?.games_planned / games_per_round,
            None => 0,
        };
        let rounds = planned + MIN_STEP_ROUNDS.max(planned / GROWTH_DIVISOR);
        tournament.boards.iter_mut().for_each(|board| board.rounds = rounds as u32);
        let started = match stored.get(&commit) {
            Some(id) => self.client.update_and_resume(id, tournament).await?,
            None => self.client.submit(tournament).await?,
        };
        stored.insert(commit, started.id.clone());
        let ended = self.client.wait(&started.id, |_| {}).await?;
        Ok(match ended.state() {
            State::Finished => Step::Played(results_of(&ended)),
            state => Step::Skipped(
                ended.error.unwrap_or_else(|| format!("its tournament is {}", state.word())),
            ),
        })
    }

    fn name_of(&self, commit: usize) -> String {
        format!("{}/{}", self.name_prefix, self.commits[commit].short_commit())
    }
}

fn results_of(status: &TournamentStatus) -> [u64; 3] {
    let met =
        status.standings.iter().filter(|it| it.engine == DEV).flat_map(|it| &it.opponents).next();
    met.map_or([0; 3], |it| [it.wins, it.draws, it.losses])
}

fn games(results: [u64; 3]) -> u64 {
    results.iter().sum()
}

fn answer(Finding { commits: found, confidence }: &Finding, commits: &[Revision]) -> String {
    let finding = match found.clone().map(|range| &commits[range]) {
        Some([only]) => format!("Commit {} lost strength: {}", only.short_commit(), only.subject),
        Some(several) => format!(
            "One of these commits lost strength, and those that were skipped cannot be told apart: {}",
            Vec::from_iter(several.iter().map(Revision::short_commit)).join(", ")
        ),
        None => "No commit lost 10 Elo or more".to_owned(),
    };
    // Rounded down, so that it never says 100%.
    format!("{finding} (confidence {:.1}%).", (confidence * 1_000.0).floor().min(999.0) / 10.0)
}

fn print(
    bisection: &Bisection,
    commits: &[Revision],
    wanted_confidence: f64,
    out: Output,
) -> Result<()> {
    let finding = bisection.finding();
    let elo = finding
        .commits
        .as_ref()
        .and_then(|range| Bisection::elo_of(bisection.results_from(*range.end())));
    let (mut table, mut items) =
        (table(["Commit", "Wins", "Draws", "Losses", "Message"]), Vec::new());
    for (revision, results) in commits.iter().zip(&bisection.results) {
        let [wins, draws, losses] = results
            .map_or(["skipped", "", ""].map(String::from), |it| it.map(|count| count.to_string()));
        table.add_row([revision.short_commit(), &wins, &draws, &losses, &revision.subject]);
        let [wins, draws, losses] = results.unwrap_or_default();
        items.push(json!({"commit": revision.commit, "subject": revision.subject, "skipped": results.is_none(), "wins": wins, "draws": draws, "losses": losses}));
    }
    let suspects = Vec::from_iter(
        finding.commits.clone().into_iter().flatten().map(|commit| &commits[commit].commit),
    );
    let total = games(bisection.results_from(0));
    let document = json!({
        "commit": suspects.first().filter(|_| suspects.len() == 1),
        "suspects": suspects,
        "confidence": finding.confidence,
        "elo": elo.map(|[elo, _]| elo),
        "elo_error": elo.map(|[_, error]| error),
        "games": total,
        "commits": items,
    });
    let doubt = if finding.confidence < wanted_confidence {
        "Undecided: the games ran out, so this is only the best guess.\n"
    } else {
        ""
    };
    let size = elo
        .map(|[elo, error]| format!("\nFrom there on, the engine is at {elo:+.0} ±{error:.0} Elo."))
        .unwrap_or_default();
    out.either(
        &document,
        format_args!(
            "{}\n\n{total} games against the good commit.\n{doubt}{}{size}",
            align_right(table, &[1, 2, 3]).trim_fmt(),
            answer(&finding, commits)
        ),
    )
}
