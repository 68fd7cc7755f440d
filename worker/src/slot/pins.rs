//! Sharing out the cores of `--pin` among jobs of any widths.

use parking_lot::Mutex;

pub(super) struct CoreAllocator {
    /// Each core, and how many jobs are on it.
    loads: Mutex<Vec<(usize, usize)>>,
}

/// The cores of one job, which are given back when this is dropped.
pub(super) struct PinnedCores<'a> {
    pins: &'a CoreAllocator,
    pub cores: Vec<usize>,
}

impl CoreAllocator {
    pub fn new(cores: &[usize]) -> Self {
        let mut loads = Vec::new();
        for &core in cores {
            if !loads.contains(&(core, 0)) {
                loads.push((core, 0));
            }
        }
        Self { loads: Mutex::new(loads) }
    }

    /// The least busy cores. Of equals it takes those `held` before, where engines run already.
    pub fn take(&self, width: usize, held: &[usize]) -> PinnedCores<'_> {
        let mut loads = self.loads.lock();
        let mut choices: Vec<_> = loads.iter_mut().collect();
        choices.sort_by_key(|(core, load)| (*load, !held.contains(core)));
        let mut cores = Vec::new();
        for (core, load) in choices.into_iter().take(width) {
            *load += 1;
            cores.push(*core);
        }
        cores.sort_unstable();
        PinnedCores { pins: self, cores }
    }
}

impl Drop for PinnedCores<'_> {
    fn drop(&mut self) {
        for (core, load) in self.pins.loads.lock().iter_mut() {
            *load -= usize::from(self.cores.contains(core));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_share_a_core_only_when_none_is_free_and_a_slot_keeps_its_own() {
        let pins = CoreAllocator::new(&[0, 1, 2, 4, 4, 5]);
        let (wide, narrow) = (pins.take(3, &[]), pins.take(2, &[]));
        assert_eq!([&wide.cores[..], &narrow.cores], [&[0, 1, 2][..], &[4, 5]]);
        assert_eq!(pins.take(1, &[]).cores, [0]);
        drop((wide, narrow));
        assert_eq!(pins.take(2, &[4, 5]).cores, [4, 5]);
        assert_eq!(pins.take(9, &[]).cores, [0, 1, 2, 4, 5]);
    }
}
