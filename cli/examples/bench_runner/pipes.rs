//! The baseline: the least that any runner could do.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread;
use std::time::Instant;

use crate::engine::{Engine, PLIES};
use crate::{GAMES, Result};

/// The same lines with blocking reads, and no referee, clock or record.
pub fn bare_pipes(engine: &Engine) -> Result<f64> {
    let began = Instant::now();
    let mut engines = [PipedEngine::start(engine)?, PipedEngine::start(engine)?];
    let mut request = Vec::new();
    for game in 0..GAMES {
        for engine in &mut engines {
            engine.ask(b"ucinewgame\nisready\n", b"readyok")?;
        }
        request.clear();
        request.extend_from_slice(b"position startpos");
        for ply in 0..PLIES {
            let position_end = request.len();
            request.extend_from_slice(b"\ngo wtime 10100 btime 10100 winc 100 binc 100\n");
            let played = engines[(game + ply) % 2].ask(&request, b"bestmove")?;
            request.truncate(position_end);
            if ply == 0 {
                request.extend_from_slice(b" moves");
            }
            request.extend_from_slice(played);
        }
    }
    for PipedEngine { mut child, input, .. } in engines {
        drop(input);
        child.wait()?;
    }
    Ok(began.elapsed().as_secs_f64())
}

/// Runs `work` on a thread that is held on one core, as are the processes that it starts.
pub fn on_one_core(work: impl FnOnce() -> Result<f64> + Send) -> Result<f64> {
    let held = || {
        #[cfg(target_os = "linux")]
        {
            let mut core = rustix::thread::CpuSet::new();
            core.set(rustix::thread::sched_getcpu());
            rustix::thread::sched_setaffinity(None, &core)?;
        }
        work()
    };
    thread::scope(|scope| scope.spawn(held).join()).map_err(|_| "the measuring thread panicked")?
}

struct PipedEngine {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
}

impl PipedEngine {
    fn start(engine: &Engine) -> Result<Self> {
        let mut child = Command::new(&engine.program)
            .arg(&engine.game)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or("the engine has no pipes")?;
        let mut engine = Self { child, input, output: BufReader::new(output), line: Vec::new() };
        engine.ask(b"uci\n", b"uciok")?;
        Ok(engine)
    }

    /// Returns the rest of the first line that starts with `answer`.
    fn ask(&mut self, request: &[u8], answer: &[u8]) -> Result<&[u8]> {
        self.input.write_all(request)?;
        loop {
            self.line.clear();
            if self.output.read_until(b'\n', &mut self.line)? == 0 {
                return Err("the engine exited".into());
            }
            if self.line.starts_with(answer) {
                return Ok(self.line[answer.len()..].trim_ascii_end());
            }
        }
    }
}
