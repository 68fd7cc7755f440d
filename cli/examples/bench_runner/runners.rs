//! Each runner's command for the same games, written to PGN.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;
use crate::engine::{Engine, PLIES};

const PGN: &str = "games.pgn";

#[derive(Clone, Copy)]
pub enum RunnerKind {
    /// `rookery run`, with these flags.
    Run(&'static str),
    /// `rookery match` and fastchess, each with these words first.
    Fastchess(&'static [&'static str]),
    CChessCli,
}

pub struct Runner<'a> {
    pub program: &'a Path,
    pub dialect: RunnerKind,
    pub concurrency: usize,
    pub games: usize,
}

impl Runner<'_> {
    /// The seconds from the start of the process to its exit, in a fresh folder.
    pub fn time(&self, engine: &Engine) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        let mut command = self.command(engine, folder.path())?;
        let began = Instant::now();
        let output = command.output()?;
        let seconds = began.elapsed().as_secs_f64();
        self.check(folder.path())
            .map_err(|cause| format!("{cause}: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok(seconds)
    }

    /// A runner that cut games short would look fast.
    pub fn check(&self, folder: &Path) -> Result<()> {
        let whole = fs::read_to_string(folder.join(PGN))?
            .matches(&format!("[PlyCount \"{PLIES}\"]"))
            .count();
        if whole != self.games {
            return Err(format!(
                "{} played {whole} of {} games to their end",
                self.program.display(),
                self.games
            )
            .into());
        }
        Ok(())
    }

    pub fn command(&self, Engine { program, game }: &Engine, folder: &Path) -> Result<Command> {
        let (concurrency, rounds) = (self.concurrency, self.games / 2);
        let mut command = Command::new(self.program);
        let rest = match self.dialect {
            RunnerKind::Run(flags) => {
                let engine = |name| {
                    format!("[[engines]]\nname = '{name}'\ncommand = ['{program}', '{game}']\n")
                };
                let top = format!(
                    "configurations = ['chess']\ntime_control = '10+0.1'\nrounds = {rounds}\n"
                );
                fs::write(folder.join("bench.toml"), top + &engine('a') + &engine('b'))?;
                format!("run bench.toml --concurrency {concurrency} --pgn {PGN} {flags}")
            }
            RunnerKind::Fastchess(first) => {
                command
                    .args(first)
                    .arg("-each")
                    .args([format!("cmd={program}"), format!("args={game}")]);
                format!(
                    "tc=10+0.1 -engine name=a -engine name=b -rounds {rounds} -concurrency {concurrency} -pgnout file={PGN}"
                )
            }
            RunnerKind::CChessCli => {
                command.arg("-each").arg(format!("cmd={program} {game}"));
                format!(
                    "tc=10+0.1 -engine name=a -engine name=b -games {} -concurrency {concurrency} -pgn {PGN}",
                    self.games
                )
            }
        };
        command.args(rest.split_whitespace()).current_dir(folder).stdout(Stdio::null());
        Ok(command)
    }
}
