//! Machines and the builds for them, to and from their messages.

use rookery_tournament::{Build, Host, Target};

use super::{BadMessage, required};
use crate::v1;

impl From<&Host> for v1::Host {
    fn from(host: &Host) -> Self {
        let Host { platform, cpu, cores, memory_mb } = host.clone();
        Self { platform, cpu, cores, memory_mb }
    }
}

impl From<v1::Host> for Host {
    fn from(v1::Host { platform, cpu, cores, memory_mb }: v1::Host) -> Self {
        Self { platform, cpu, cores, memory_mb }
    }
}

impl From<&Target> for v1::Target {
    fn from(target: &Target) -> Self {
        Self { platform: target.platform.clone(), cpu: target.cpu.clone() }
    }
}

impl From<v1::Target> for Target {
    fn from(v1::Target { platform, cpu }: v1::Target) -> Self {
        Self { platform, cpu }
    }
}

impl From<&Build> for v1::Build {
    fn from(build: &Build) -> Self {
        Self { target: Some((&build.target).into()), bundle: Some((&build.bundle).into()) }
    }
}

impl TryFrom<v1::Build> for Build {
    type Error = BadMessage;

    fn try_from(message: v1::Build) -> Result<Self, BadMessage> {
        Ok(Self {
            target: message.target.unwrap_or_default().into(),
            bundle: required("a build's bundle", message.bundle)?.try_into()?,
        })
    }
}
