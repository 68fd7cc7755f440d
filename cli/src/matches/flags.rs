//! Parsing the command line of `rookery match` into one `Flags` value.

use std::{io, path::PathBuf, time::Duration};

use rookery_os::path::LIST_SEPARATOR;
use rookery_tournament::{
    Adjudication, BookOrder, Draw, Pairing, SequentialTest, SprtModel, Syzygy,
};

use super::dialect::Dialect;
use super::engine_flags::{self, DefaultName, EngineFlags};
use super::file_flags::{BookFlags, Destination, LogFlags, PgnFlags};
use super::schedule_flags::{ScheduleFlags, ScheduleKind};
use super::syntax::{self, Flag, Setting};
use super::{HELP, engines_json, rule_flags};
use crate::parsers::CoreList;
use crate::runtime::cores;
use crate::{CommandError, Result, bad_input};

const MAX_CONCURRENCY: i32 = 1_024;

#[derive(Default)]
pub struct Flags {
    pub engines: Vec<EngineFlags>,
    pub variant: Option<String>,
    pub rounds: u32,
    /// The games that two engines play from each opening: 1 or 2.
    pub games: u32,
    pub schedule: ScheduleFlags,
    pub pairing: Pairing,
    pub seed: Option<u64>,
    pub book: BookFlags,
    pub adjudication: Adjudication,
    pub tablebases: Option<String>,
    pub sprt: Option<SequentialTest>,

    pub concurrency: Option<usize>,
    pub force_concurrency: bool,
    pub affinity: Option<CoreList>,
    pub wait: Duration,
    pub startup: Option<Duration>,
    pub new_game_timeout: Option<Duration>,
    pub ping_timeout: Option<Duration>,

    pub cutechess_output: bool,
    /// Whether cutechess-cli's `Score of` follows each game.
    pub score_lines: bool,
    pub pentanomial: bool,
    pub rating_interval: u64,
    pub score_interval: u64,
    pub outcome_interval: u64,
    pub event: Option<String>,
    pub site: Option<String>,
    pub pgn: Option<PgnFlags>,
    pub epd: Option<Destination>,
    pub crc: bool,
    pub log: Option<LogFlags>,
    pub debug: bool,
    pub check_mate_pvs: bool,
    pub show_latency: bool,
    pub test_environment: bool,
    pub strict: bool,
    pub json: bool,

    pub autosave_interval: u64,
    pub data: Option<PathBuf>,
    pub arbiter: Option<String>,
    pub token_file: Option<PathBuf>,
    pub tls_ca: Option<PathBuf>,
}

/// The settings that can be applied only after every flag is read.
#[derive(Default)]
struct DeferredFlags<'a> {
    each: Vec<Setting<'a>>,
    debugs_engines: bool,
    syzygy: Syzygy,
}

impl Flags {
    pub fn parse(words: &[String], default_name: DefaultName) -> Result<Self> {
        let mut flags = Self {
            pentanomial: true,
            rating_interval: 10,
            score_interval: 1,
            autosave_interval: 20,
            ..Self::default()
        };
        let mut deferred = DeferredFlags::default();
        let given = syntax::flags(words)?;
        given.iter().try_for_each(|&flag| flags.set(flag, &mut deferred))?;
        flags.resolve(deferred, default_name)?;
        let dialect = Dialect::of(&given);
        flags.score_lines = flags.cutechess_output || dialect != Dialect::Fastchess;
        if dialect == Dialect::Cutechess {
            flags.cutechess_output = true;
            // cutechess-cli counts single games. An SPRT still counts pairs, which need fewer games.
            flags.pentanomial &= flags.sprt.is_some();
        }
        Ok(flags)
    }

    /// Returns where the match's lines go: stdout, or stderr when `--json` needs stdout.
    pub fn screen(&self) -> Box<dyn io::Write + Send> {
        if self.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) }
    }

    fn set<'a>(&mut self, flag: Flag<'a>, later: &mut DeferredFlags<'a>) -> Result<()> {
        let millis =
            || Ok::<_, CommandError>(Duration::from_millis(flag.value()?.number::<u32>()?.into()));
        let timeout = || millis().map(|time| Some(time.max(Duration::from_millis(1))));
        let rules = &mut self.adjudication;
        match flag.name() {
            "engine" => {
                let mut engine = EngineFlags::default();
                // `conf=` goes first, so that the other settings override it.
                let mut settings = Vec::from_iter(flag.settings());
                settings.sort_by_key(|setting| setting.key != "conf");
                settings.into_iter().try_for_each(|setting| set_engine(&mut engine, setting))?;
                self.engines.push(engine);
            }
            "each" => later.each.extend(flag.some_settings()?),
            "debug" if flag.words == ["all"] => (self.debug, later.debugs_engines) = (true, true),
            "debug" => self.debug = flag.switch()?,
            "quick" => self.quick(flag)?,
            "variant" => self.variant = flag.value()?.owned()?,
            "rounds" | "games" | "repeat" | "tournament" | "seeds" => self.schedule.set(flag)?,
            "noswap" => self.pairing.fixed_sides = flag.switch()?,
            "reverse" => self.pairing.reversed = flag.switch()?,
            "srand" => self.seed = Some(flag.value()?.number()?),
            "openings" => self.book.set(flag)?,
            // Books are read through an index, so both modes behave alike.
            "bookmode" => flag.value()?.one_of(&[("ram", ()), ("disk", ())])?,

            "resign" => rules.resign = rule_flags::resign(flag, rules.resign)?,
            "draw" => rules.draw = rule_flags::draw(flag, rules.draw)?,
            "maxmoves" => rules.max_moves = Some(flag.value()?.number()?).filter(|&n| n > 0),
            "tb" => self.tablebases = Some(flag.value()?.text()?.replace(';', LIST_SEPARATOR)),
            "tbpieces" => {
                let pieces = Some(flag.value()?.number()?).filter(|&pieces| pieces > 0);
                later.syzygy.pieces = pieces.unwrap_or(Syzygy::default().pieces);
            }
            "tbignore50" => later.syzygy.ignore_fifty = flag.switch()?,
            "tbadjudicate" => {
                let kinds =
                    [("BOTH", (true, true)), ("WIN_LOSS", (true, false)), ("DRAW", (false, true))];
                (later.syzygy.wins, later.syzygy.draws) = flag.value()?.one_of(&kinds)?;
            }
            "sprt" => self.sprt = Some(rule_flags::sprt(flag)?),

            "concurrency" => self.concurrency = Some(concurrency(flag.value()?)?),
            "force-concurrency" => self.force_concurrency = flag.switch()?,
            "use-affinity" => {
                self.affinity = Some(flag.words.join(",").parse().map_err(|e| flag.error(e))?);
            }
            "wait" => self.wait = millis()?,
            "startup-ms" => self.startup = timeout()?,
            "ucinewgame-ms" => self.new_game_timeout = timeout()?,
            "ping-ms" => self.ping_timeout = timeout()?,
            // An engine that fails is always restarted.
            "recover" => drop(flag.switch()?),

            "autosaveinterval" => self.autosave_interval = flag.value()?.number()?,
            "data" => self.data = flag.value()?.owned()?,
            "arbiter" => self.arbiter = flag.value()?.owned()?,
            "tls-ca" => self.tls_ca = flag.value()?.owned()?,
            "token-file" => self.token_file = flag.value()?.owned()?,
            _ => self.set_output(flag)?,
        }
        Ok(())
    }

    fn set_output(&mut self, flag: Flag) -> Result<()> {
        match flag.name() {
            "output" => {
                let formats = [("fastchess", false), ("cutechess", true)];
                self.cutechess_output = flag.only("format")?.one_of(&formats)?;
            }
            "report" => self.pentanomial = flag.only("penta")?.boolean()?,
            "crc32" => self.crc = flag.only("pgn")?.boolean()?,
            // Ignored: the flag only chooses the columns of cutechess-cli's table.
            "resultformat" => drop(flag.value()?),
            "ratinginterval" => self.rating_interval = flag.value()?.number()?,
            "scoreinterval" => self.score_interval = flag.value()?.number()?,
            "outcomeinterval" => self.outcome_interval = flag.value()?.number()?,
            "event" => self.event = Some(flag.words.join(" ")),
            "site" => self.site = Some(flag.words.join(" ")),
            "pgnout" => {
                let pgn = self.pgn.get_or_insert_default();
                flag.settings().try_for_each(|setting| pgn.set(setting))?;
            }
            "epdout" => {
                let epd = self.epd.get_or_insert_default();
                flag.settings().try_for_each(|setting| epd.set(setting))?;
            }
            "log" => {
                let log = self.log.get_or_insert_default();
                flag.some_settings()?.try_for_each(|setting| log.set(setting))?;
            }
            "check-mate-pvs" => self.check_mate_pvs = flag.switch()?,
            "show-latency" => self.show_latency = flag.switch()?,
            "testEnv" => self.test_environment = flag.switch()?,
            "strict" => self.strict = flag.switch()?,
            "json" => self.json = flag.switch()?,
            _ => {
                let known = HELP.split([' ', '\n', ',']).filter(|word| word.starts_with('-'));
                let hint = syntax::hint(flag.typed, known);
                return Err(flag.error(format_args!("there is no such flag; {hint}")));
            }
        }
        Ok(())
    }

    /// Applies `-quick`: a long match at 10+0.1 on all but two cores.
    fn quick(&mut self, flag: Flag) -> Result<()> {
        let mut commands: Vec<String> = Vec::new();
        for setting in flag.settings() {
            match setting.key {
                "cmd" => commands.push(setting.text()?.into()),
                "book" => self.book.file = setting.owned()?,
                _ => return Err(setting.unknown()),
            }
        }
        let ([first, second], Some(_)) = (&commands[..], &self.book.file) else {
            return Err(flag.error("write it as -quick cmd=FIRST cmd=SECOND book=FILE"));
        };
        self.engines.extend([(first, 1), (second, 2)].map(|(command, number)| EngineFlags {
            name: if first == second { format!("{command}{number}") } else { command.clone() },
            command: command.clone(),
            clock: Some("10+0.1".into()),
            ..EngineFlags::default()
        }));
        self.book.order = Some(BookOrder::Random);
        (self.schedule.games, self.schedule.rounds) = (Some(2), Some(25_000));
        self.concurrency = Some(cores().saturating_sub(2).max(1));
        self.adjudication.draw = Some(Draw { score: 8, moves: 8, after: 30 });
        self.cutechess_output = true;
        Ok(())
    }

    fn resolve(&mut self, later: DeferredFlags, default_name: DefaultName) -> Result<()> {
        if self.engines.len() < 2 {
            return Err(bad_input(
                "a match needs two engines or more; add -engine cmd=PATH for each",
            ));
        }
        for engine in &mut self.engines {
            later.each.iter().try_for_each(|&setting| set_engine(engine, setting))?;
            engine.debug |= later.debugs_engines;
        }
        engine_flags::name_all(&mut self.engines, default_name)?;

        let ScheduleFlags { kind, seeds, .. } = self.schedule;
        (self.rounds, self.games) = self.schedule.rounds_and_games(self.sprt.is_some())?;
        if self.book.one_opening_per_encounter && self.schedule.games.is_some_and(|games| games > 2)
        {
            return Err(bad_input(
                "-openings policy=encounter: a pairing plays an opening at most once from each side, \
                 so use -games 2 and more -rounds, or drop the policy",
            ));
        }
        self.pairing.single_games = self.games == 1;
        self.pairing.challengers =
            (kind == ScheduleKind::Gauntlet).then(|| seeds.clamp(1, self.engines.len()));
        self.pairing.pyramid = kind == ScheduleKind::Pyramid;
        if kind == ScheduleKind::Knockout
            && (self.pairing != Pairing::default() || self.sprt.is_some())
        {
            return Err(bad_input(
                "a knockout plays each opening from both sides until a match is decided; drop -noswap, -reverse and -sprt",
            ));
        }
        self.adjudication.syzygy = self.tablebases.as_ref().map(|_| later.syzygy);

        if self.sprt.is_some() && self.engines.len() > 2 {
            return Err(bad_input("-sprt compares two engines; drop it, or the other engines"));
        }
        let bayesian = self.sprt.is_some_and(|sprt| sprt.model == SprtModel::Bayesian);
        self.pentanomial &= self.games == 2 && !self.cutechess_output && !bayesian;
        // With fixed sides each game is a job of its own, and the arbiter's test takes jobs.
        self.pentanomial &= !(self.sprt.is_some() && self.pairing.fixed_sides);
        self.sprt.iter_mut().for_each(|sprt| sprt.by_games = !self.pentanomial);
        self.check_location()
    }

    /// Refuses local-only flags on a cluster, and cluster-only flags in a local match.
    fn check_location(&self) -> Result<()> {
        let local = [
            ("-use-affinity", self.affinity.is_some()),
            ("-wait", !self.wait.is_zero()),
            ("-debug", self.debug),
            ("-log engine=true", self.log.as_ref().is_some_and(|log| log.engines)),
            ("stderr=", self.engines.iter().any(|engine| engine.stderr.is_some())),
        ];
        match (&self.arbiter, local.iter().find(|(_, given)| *given)) {
            (Some(_), Some((name, _))) => Err(bad_input!(
                "{name} applies only to games on this machine; drop it or --arbiter"
            )),
            (None, _) if self.tls_ca.is_some() => {
                Err(bad_input("--tls-ca is for a cluster; add --arbiter URL"))
            }
            (None, _) if self.token_file.is_some() => {
                Err(bad_input("--token-file is for a cluster; add --arbiter URL"))
            }
            _ => Ok(()),
        }
    }
}

fn set_engine(engine: &mut EngineFlags, setting: Setting) -> Result<()> {
    if setting.key == "conf" { engines_json::apply(setting, engine) } else { engine.set(setting) }
}

/// Parses `-concurrency`, where 0 means every core and −N means all but N.
fn concurrency(setting: Setting) -> Result<usize> {
    match setting.number::<i32>()? {
        spare @ ..=0 => Ok(cores().saturating_sub(spare.unsigned_abs() as usize).max(1)),
        games @ 1..=MAX_CONCURRENCY => Ok(games as usize),
        _ => Err(setting.error(format_args!("it is at most {MAX_CONCURRENCY}"))),
    }
}
