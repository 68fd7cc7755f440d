//! A progress bar on a terminal, and a line now and then anywhere else.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use rookery_proto::v1::{SprtStatus, TournamentStatus};
use rookery_web::wording;

use crate::output::printable;

const LINE_EVERY: Duration = Duration::from_secs(10);
const REDRAW_EVERY: Duration = Duration::from_millis(500);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    games_at_start: u64,
    last_line: Instant,
    waiting: Option<String>,
}

impl Progress {
    pub fn new(status: &TournamentStatus) -> Self {
        // An SPRT usually ends long before its last planned game, so it gets no bar.
        let style = ProgressStyle::with_template(match status.sprt {
            Some(_) => "{pos} games, {elapsed} in{wide_msg}",
            None => "{bar:30} {pos}/{len} games, {elapsed} in{wide_msg}",
        });
        let bar = ProgressBar::new(status.games_planned)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_position(status.games)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW_EVERY);
        }
        let now = Instant::now();
        Self { bar, started: now, games_at_start: status.games, last_line: now, waiting: None }
    }

    pub fn show(&mut self, status: &TournamentStatus) {
        let remark = status.remark.clone().filter(|_| !status.state().has_ended());
        let waiting = status.waiting.clone().or(remark);
        let check = status.tune.as_ref().and_then(|tune| tune.check.as_ref());
        let remark = match (&waiting, status.sprt.as_ref().or(check), self.time_left(status)) {
            (Some(reason), ..) => format!(", waiting: {reason}"),
            (None, Some(SprtStatus { llr, lower, upper, .. }), _) => {
                let lead = status
                    .difference
                    .as_ref()
                    .or(status.tune.as_ref().and_then(|tune| tune.gain.as_ref()));
                let elo = lead.map(|lead| format!(", Elo {:+.1} ±{:.1}", lead.elo, lead.elo_error));
                format!(", {}{}", wording::llr(*llr, [*lower, *upper]), elo.unwrap_or_default())
            }
            (None, None, Some(time)) => format!(", about {} left", HumanDuration(time)),
            (None, None, None) => String::new(),
        };
        let positions = status
            .datagen
            .as_ref()
            .map(|it| format!(", {}/{} positions", it.positions, it.positions_wanted()));
        let remark =
            positions.or(check.map(|_| ", closing check".into())).unwrap_or_default() + &remark;
        let newly_waiting = waiting.is_some() && waiting != self.waiting;
        self.waiting = waiting;
        if self.bar.is_hidden() && (newly_waiting || self.last_line.elapsed() >= LINE_EVERY) {
            self.last_line = Instant::now();
            let end = status.sprt.is_none().then(|| format!("/{}", status.games_planned));
            note!("{}{} games{remark}", status.games, end.unwrap_or_default());
        }
        self.bar.set_length(status.games_planned);
        self.bar.set_position(status.games);
        self.bar.set_message(printable(&remark));
    }

    /// Estimates the time left from the mean rate since the start, which is steadier than the recent rate.
    fn time_left(&self, status: &TournamentStatus) -> Option<Duration> {
        let played = status.games.saturating_sub(self.games_at_start) as f64;
        let left = status.games_planned.saturating_sub(status.games) as f64;
        Duration::try_from_secs_f64(self.started.elapsed().as_secs_f64() * left / played).ok()
    }
}
