//! What `/metrics` shows: counters of this process, and results read from the store at each scrape.

use prometheus::core::Collector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
    Result, TextEncoder, exponential_buckets,
};
use rookery_proto::v1::{ConfigurationStatus, Standing, TournamentStatus};
use rookery_tournament::Report;

use crate::model::verify::BadReport;
use crate::storage::store::{StoreError, Transaction};

/// Past this many series of results, the oldest tournaments drop out.
const MAX_SERIES: usize = 50_000;
/// Only this many of the most recently played boards have series.
const MAX_BOARDS: usize = 1_000;
/// Only this many of a list's best entries have series.
const MAX_LISTED: usize = 200;
const SERIES_PER_ENGINE: usize = 5;

pub struct Metrics {
    registry: Registry,
    pub queue_depth: IntGauge,
    pub workers: IntGauge,
    pub leases_expired: IntCounter,
    pub job_failures: IntCounter,
    pub duplicates: IntCounter,
    pub live_updates: IntCounter,
    refusals: IntCounterVec,
    overhead: Histogram,
}

impl Metrics {
    pub fn new() -> Result<Self> {
        let registry = Registry::new();
        let gauge = |name, help| register(&registry, IntGauge::new(name, help));
        let counter = |name, help| register(&registry, IntCounter::new(name, help));
        let help = "Reports that failed their replay.";
        let refusals = Opts::new("rookery_reports_refused_total", help);
        let help = "A worker's own time for each move, as each game's mean.";
        let overhead = HistogramOpts::new("rookery_move_overhead_seconds", help)
            .buckets(exponential_buckets(1e-6, 4.0, 9)?);
        let metrics = Self {
            queue_depth: gauge("rookery_queue_depth", "Jobs in the queue that wait for a worker.")?,
            workers: gauge("rookery_workers", "Workers that are connected to this arbiter.")?,
            leases_expired: counter(
                "rookery_leases_expired_total",
                "Jobs taken back from silent workers.",
            )?,
            job_failures: counter(
                "rookery_job_failures_total",
                "Jobs that a worker could not play.",
            )?,
            live_updates: counter(
                "rookery_live_updates_total",
                "Updates that workers have sent of watched games.",
            )?,
            duplicates: counter(
                "rookery_reports_duplicate_total",
                "Reports of games that were already stored.",
            )?,
            refusals: register(&registry, IntCounterVec::new(refusals, &["reason"]))?,
            overhead: register(&registry, Histogram::with_opts(overhead))?,
            registry,
        };
        // Each series starts at zero, so that an alert sees the first refusal as an increase.
        for label in BadReport::LABELS {
            metrics.refusals.with_label_values(&[label]).reset();
        }
        Ok(metrics)
    }

    pub fn count_refusal(&self, reason: &BadReport) {
        self.refusals.with_label_values(&[reason.label()]).inc();
    }

    pub fn observe_overhead(&self, report: &Report) {
        if let moves @ 1.. = report.transcript.thoughts.len() {
            self.overhead.observe(report.overhead.as_secs_f64() / moves as f64);
        }
    }

    /// Returns all metrics in Prometheus's text format.
    pub fn render(
        &self,
        results: &TournamentMetrics,
        boards: &[ConfigurationStatus],
    ) -> Result<String> {
        let families = [self.registry.gather(), results.registry(boards)?.gather()].concat();
        TextEncoder::new().encode_to_string(&families)
    }
}

/// The statuses of the newest tournaments, up to `MAX_SERIES` series.
pub struct TournamentMetrics {
    tournaments: Vec<TournamentStatus>,
    /// Each list's name, with its best entries.
    lists: Vec<(String, Vec<Standing>)>,
    dropped: usize,
    arbiters: usize,
    planned_here: usize,
}

impl TournamentMetrics {
    pub fn read(tx: &Transaction) -> std::result::Result<Self, StoreError> {
        let mut tournaments = Vec::new();
        let mut series = 0;
        for progress in tx.list(None, None, MAX_SERIES)? {
            let mut status = tx.status(progress)?;
            status.standings.retain(|_| !status.imported);
            series += 1 + status.terminations.len() + SERIES_PER_ENGINE * status.standings.len();
            if series > MAX_SERIES {
                break;
            }
            tournaments.push(status);
        }
        let (arbiters, planned_here) = (tx.arbiter_count()?, tx.tournaments_planned()?);
        let mut lists = Vec::new();
        for name in tx.rating_lists()?.into_iter().map(|list| list.settings.name) {
            let best = tx.list_ratings(&name)?.standings.into_iter().take(MAX_LISTED).collect();
            lists.push((name, best));
        }
        Ok(Self {
            lists,
            dropped: tx.tournament_count()? - tournaments.len(),
            tournaments,
            arbiters,
            planned_here,
        })
    }

    fn registry(&self, boards: &[ConfigurationStatus]) -> Result<Registry> {
        let registry = Registry::new();
        for (name, help, value) in [
            (
                "rookery_tournaments_dropped",
                "The oldest tournaments, left out to bound the series.",
                self.dropped,
            ),
            (
                "rookery_tournaments_planned",
                "The tournaments that this arbiter plans and rates.",
                self.planned_here,
            ),
            ("rookery_arbiters", "The arena's live arbiters.", self.arbiters),
        ] {
            register(&registry, IntGauge::new(name, help))?.set(value as i64);
        }
        self.add_tournaments(&registry)?;
        let lists = self.lists.iter().map(|(name, standings)| (&**name, &standings[..]));
        add_standings(&registry, "list", "list", lists)?;
        add_standings(
            &registry,
            "engine",
            "tournament",
            self.tournaments.iter().map(|it| (&*it.id, &it.standings[..])),
        )?;
        add_boards(&registry, boards)?;
        Ok(registry)
    }

    fn add_tournaments(&self, registry: &Registry) -> Result<()> {
        let games = Opts::new("rookery_games_total", "Stored games.");
        let games = register(registry, IntCounterVec::new(games, &["tournament", "termination"]))?;
        let labels = ["tournament", "name", "state"];
        let info =
            gauges(registry, "rookery_tournament_info", "A tournament's name and state.", &labels)?;
        for status in &self.tournaments {
            let id = status.id.as_str();
            set(&info, &[id, &status.name, status.state().word()], Some(1.0));
            for (termination, &count) in &status.terminations {
                games.with_label_values(&[id, termination]).inc_by(count);
            }
        }
        Ok(())
    }
}

/// Adds the series `rookery_{prefix}_elo` and so on. `tables` has the value of `label` for each set of standings.
fn add_standings<'a>(
    registry: &Registry,
    prefix: &str,
    label: &str,
    tables: impl Iterator<Item = (&'a str, &'a [Standing])> + Clone,
) -> Result<()> {
    type Figure = fn(&Standing) -> Option<f64>;
    let figures: [(_, _, Figure); SERIES_PER_ENGINE] = [
        ("elo", "An engine's rating.", |it| it.elo),
        ("elo_error", "Half of a rating's 95% interval.", |it| it.elo_error),
        ("games", "An engine's games.", |it| Some(it.games as f64)),
        ("points", "An engine's points.", |it| Some(it.score)),
        ("faults", "An engine's forfeits.", |it| Some(it.faults.values().sum::<u64>() as f64)),
    ];
    for (name, help, figure) in figures {
        let series =
            gauges(registry, &format!("rookery_{prefix}_{name}"), help, &[label, "engine"])?;
        for (table, standings) in tables.clone() {
            standings
                .iter()
                .for_each(|standing| set(&series, &[table, &standing.engine], figure(standing)));
        }
    }
    Ok(())
}

fn add_boards(registry: &Registry, boards: &[ConfigurationStatus]) -> Result<()> {
    type Figure = fn(&ConfigurationStatus) -> Option<f64>;
    let figures: [(_, _, Figure); 5] = [
        ("games", "Games played on a configuration.", |board| Some(board.games as f64)),
        ("skew", "The best seat's score less the worst's.", |board| board.skew),
        ("skew_low", "The lower end of the skew's 95% interval.", |board| board.skew_low),
        ("skew_high", "The upper end of the skew's 95% interval.", |board| board.skew_high),
        ("playability", "How well a configuration plays, 0 to 1.", |board| board.playability),
    ];
    let (labels, boards) =
        (["configuration", "signature", "seat"], &boards[..boards.len().min(MAX_BOARDS)]);
    for (name, help, figure) in figures {
        let series =
            gauges(registry, &format!("rookery_configuration_{name}"), help, &labels[..2])?;
        boards
            .iter()
            .for_each(|board| set(&series, &[&board.name, &board.signature], figure(board)));
    }
    let help = "A seat's mean score in games without a forfeit.";
    let scores = gauges(registry, "rookery_seat_score", help, &labels)?;
    for board in boards {
        for seat in &board.seats {
            set(&scores, &[&board.name, &board.signature, &seat.seat.to_string()], seat.score);
        }
    }
    Ok(())
}

fn register<T: Collector + Clone + 'static>(registry: &Registry, metric: Result<T>) -> Result<T> {
    let metric = metric?;
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}

fn gauges(registry: &Registry, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
    register(registry, GaugeVec::new(Opts::new(name, help), labels))
}

/// Sets a gauge. An unknown value gets no series.
fn set(gauges: &GaugeVec, labels: &[&str], value: Option<f64>) {
    if let Some(value) = value {
        gauges.with_label_values(labels).set(value);
    }
}
