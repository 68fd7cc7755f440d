//! Choosing CPU features at run time.
//!
//! The move generator is written once and compiled twice: for any processor, and for x86-64
//! processors with AVX2, BMI2 and related instructions.
#![allow(unsafe_code, reason = "calling code built for newer instructions needs a run-time check")]

/// Selects the portable or the AVX2 build of the move generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Set only by `detect`, once it has found every feature that `with_avx2` enables.
    has_avx2: bool,
}

impl Cpu {
    pub const PORTABLE: Cpu = Cpu { has_avx2: false };

    pub fn detect() -> Cpu {
        #[cfg(target_arch = "x86_64")]
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        #[cfg(not(target_arch = "x86_64"))]
        let has_avx2 = false;
        Cpu { has_avx2 }
    }

    /// Runs `work`. Only code that is inlined into `work` uses the newer instructions.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.has_avx2 {
            // SAFETY: `detect` found every feature that `with_avx2` enables.
            #[cfg(target_arch = "x86_64")]
            true => unsafe { with_avx2(work) },
            _ => portable(work),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[inline(never)]
fn portable<R>(work: impl FnOnce() -> R) -> R {
    work()
}
