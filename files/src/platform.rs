//! The ways to spell platforms and processor features, and those of this machine.

use rookery_os::machine::{self, CPU_FEATURES};
use rookery_tournament::Host;

/// The spellings of each architecture, the usual one first.
const ARCHITECTURES: [&[&str]; 8] = [
    &["x86_64", "amd64", "x64"],
    &["aarch64", "arm64", "armv8"],
    &["x86", "i386", "i586", "i686", "386"],
    &["arm", "armv7", "armv7l", "armhf"],
    &["riscv64", "riscv64gc"],
    &["powerpc64", "powerpc64le", "ppc64", "ppc64le", "ppc64el"],
    &["s390x"],
    &["loongarch64", "loong64"],
];
const SYSTEMS: [&[&str]; 4] =
    [&["linux"], &["windows", "win", "win64"], &["macos", "darwin", "osx", "mac"], &["freebsd"]];
/// The parts of a target triple that do not tell machines apart.
const IGNORED: [&str; 8] =
    ["unknown", "pc", "apple", "gnu", "msvc", "musl", "gnueabihf", "musleabihf"];
const FEATURE_ALIASES: [(&str, &str); 4] =
    [("pext", "bmi2"), ("avx512", "avx512f"), ("asimd", "neon"), ("asimddp", "dotprod")];

/// Returns this machine's platform and processor, with no limit on cores or memory.
pub fn this_host() -> Host {
    Host { platform: machine::platform(), cpu: machine::cpu_features(), ..Host::default() }
}

/// Returns the usual spelling of a platform, or of one half of it.
pub(crate) fn platform(typed: &str) -> Option<String> {
    let typed = typed.trim().to_ascii_lowercase().replace("x86-64", "x86_64");
    let (mut architecture, mut system) = (None, None);
    for part in typed.split(['-', '/', ' ']).filter(|part| !IGNORED.contains(part)) {
        let (half, names) = match ARCHITECTURES.iter().find(|names| names.contains(&part)) {
            Some(names) => (&mut architecture, names),
            None => (&mut system, SYSTEMS.iter().find(|names| names.contains(&part))?),
        };
        if half.replace(names[0]).is_some() {
            return None;
        }
    }
    let halves: Vec<_> = architecture.into_iter().chain(system).collect();
    (!halves.is_empty()).then(|| halves.join("-"))
}

/// Returns the usual spelling of a processor feature.
pub(crate) fn feature(typed: &str) -> Option<&'static str> {
    let bare = |name: &str| name.to_ascii_lowercase().replace(['.', '_', '-', ' '], "");
    let typed = bare(typed);
    let mut names = CPU_FEATURES.iter().map(|&name| (name, name)).chain(FEATURE_ALIASES);
    names.find(|(name, _)| bare(name) == typed).map(|(_, usual)| usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_of_a_platform_are_one() {
        for typed in ["linux-x86_64", "x86_64-unknown-linux-gnu", "Linux/AMD64", "x86-64-linux"] {
            assert_eq!(platform(typed).as_deref(), Some("x86_64-linux"), "{typed}");
        }
        assert_eq!(platform("arm64").as_deref(), Some("aarch64"));
        assert_eq!(platform("aarch64-apple-darwin").as_deref(), Some("aarch64-macos"));
        assert_eq!(["", "gnu", "amd64-arm64", "linux-z80"].map(platform), [None, None, None, None]);
    }

    #[test]
    fn features_are_read_as_the_kernel_and_compilers_spell_them() {
        let features = ["SSE4_1", "avx512_vnni", "asimd", "avx3"].map(feature);
        assert_eq!(features, [Some("sse4.1"), Some("avx512vnni"), Some("neon"), None]);
    }
}
