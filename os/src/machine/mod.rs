//! What this machine is and has, and how much of it this process has used.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::env::consts;

pub use self::system::{
    cache_folder, host_name, memory_bytes, open_file_limit, process_cpu_time,
    raise_open_file_limit, time_of,
};

macro_rules! features {
    (x86: [$($x86:tt)*] arm: [$($arm:tt)*]) => {
        /// The processor features that an engine may ask for.
        pub const CPU_FEATURES: &[&str] = &[$($x86,)* $($arm,)*];

        /// Returns those of [`CPU_FEATURES`] that this processor has.
        pub fn cpu_features() -> Vec<String> {
            let known: &[(&str, bool)] = &[
                $(#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                ($x86, std::arch::is_x86_feature_detected!($x86)),)*
                $(#[cfg(target_arch = "aarch64")]
                ($arm, std::arch::is_aarch64_feature_detected!($arm)),)*
            ];
            known.iter().filter(|(_, has)| *has).map(|(name, _)| (*name).to_owned()).collect()
        }
    };
}

features! {
    x86: ["sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "lzcnt" "bmi1" "bmi2" "fma" "f16c" "gfni"
        "avx" "avx2" "avxvnni" "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "avx512vnni"
        "avx512vbmi" "avx512vbmi2"]
    arm: ["neon" "dotprod" "i8mm" "sve" "sve2"]
}

/// Returns the processor and the system, as in `x86_64-linux`.
pub fn platform() -> String {
    format!("{}-{}", consts::ARCH, consts::OS)
}
