//! What this machine has, and how fast it is.

use std::{hint::black_box, sync::OnceLock, thread, time::Duration};

use rookery_os::machine::{memory_bytes, time_of};
use rookery_tournament::Host;

/// The reference machine is, by definition, one that does [`benchmark`] in this time.
const REFERENCE_TIME: Duration = Duration::from_millis(10);
const TRIALS: usize = 7;

/// Returns this machine's resources within its cgroup's limits, with at least `slots` cores.
pub fn host(slots: usize) -> Host {
    // The standard library counts the cgroup's CPU quota and the affinity mask.
    let cores = thread::available_parallelism().map_or(1, usize::from).max(slots);
    Host {
        cores: cores.try_into().unwrap_or(u32::MAX),
        memory_mb: (memory_bytes() >> 20).max(1),
        ..rookery_files::this_host()
    }
}

/// Returns the speed of one core: 1 for the reference machine. The first call takes about 0.1 s.
///
/// The speed is the best of several trials, in CPU time, so that other programs hardly change it.
pub fn speed() -> f64 {
    static SPEED: OnceLock<f64> = OnceLock::new();
    let trial = |_| time_of(|| _ = black_box(benchmark()));
    *SPEED.get_or_init(|| {
        let best = (0..TRIALS).map(trial).filter(|time| !time.is_zero()).min();
        best.map_or(1.0, |best| REFERENCE_TIME.div_duration_f64(best))
    })
}

/// Hashing and table look-ups, each of which waits for the last, as in a search. A change here
/// changes every worker's speed, and so the meaning of scaled time controls.
fn benchmark() -> u64 {
    let mut table = vec![0_u64; 1 << 15];
    let mut key = black_box(1_u64);
    for _ in 0..2_000_000 {
        let entry = &mut table[(key >> 49) as usize];
        key = (key ^ *entry).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        key ^= key >> 29;
        *entry = entry.rotate_left(7) ^ key;
    }
    key
}
