//! The sandbox's types on a system that has none. [`Sandbox::open`] fails, so no value of them exists.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::{Arc, atomic::AtomicU64};

use super::{GivenFolder, LimitExceeded, Refusal, SandboxSettings};

#[derive(Debug, thiserror::Error)]
#[error("this machine cannot sandbox programs: only Linux has the sandbox")]
pub struct SandboxError;

pub type LauncherError = SandboxError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox(Infallible);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement(Infallible);

pub(crate) struct PreparedSandbox(Infallible);

pub(crate) struct ConfinedTree(Infallible);

pub fn enter(_: &[OsString]) -> Result<(), LauncherError> {
    Err(SandboxError)
}

impl Sandbox {
    pub fn open(_: SandboxSettings) -> Result<Self, SandboxError> {
        Err(SandboxError)
    }

    pub fn protections(&self) -> Vec<&'static str> {
        match self.0 {}
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        match self.0 {}
    }

    pub fn confinement(&self, _memory_mb: u64, _cores: u32) -> Confinement {
        Confinement(self.0)
    }

    pub fn build_confinement(&self, _cores: u32) -> Confinement {
        Confinement(self.0)
    }
}

impl Confinement {
    pub fn refuses(&self, _program: &Path, _dir: &Path) -> bool {
        match self.0 {}
    }
}

impl PreparedSandbox {
    pub fn new(confinement: &Confinement, _dir: &Path) -> io::Result<Self> {
        Ok(Self(confinement.0))
    }

    pub fn command(&mut self, _program: &Path) -> io::Result<Command> {
        match self.0 {}
    }

    pub fn attach(self, _: &Child, _: &Arc<AtomicU64>) -> io::Result<(ConfinedTree, ChildStdin)> {
        match self.0 {}
    }
}

impl ConfinedTree {
    pub fn pause(&self) {
        match self.0 {}
    }

    pub fn resume(&self) {
        match self.0 {}
    }

    pub fn given_folder(&self) -> GivenFolder {
        match self.0 {}
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        match self.0 {}
    }

    pub fn kill(&mut self) {
        match self.0 {}
    }

    pub fn note_exit(&mut self, _: ExitStatus) {
        match self.0 {}
    }

    pub fn exceeded_limit(&self) -> Option<LimitExceeded> {
        match self.0 {}
    }
}
