//! Sharing the cores of `--pin` among jobs that need different numbers of them.

use parking_lot::Mutex;

pub(super) struct CoreAllocator {
    /// Each core, and how many jobs are on it.
    loads: Mutex<Vec<(usize, usize)>>,
}

/// The cores of one job, which are given back when this is dropped.
pub(super) struct PinnedCores<'a> {
    core_allocator: &'a CoreAllocator,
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

    /// Takes the `width` least busy cores. Ties go to those in `held`, where the slot's engines run.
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
        PinnedCores { core_allocator: self, cores }
    }
}

impl Drop for PinnedCores<'_> {
    fn drop(&mut self) {
        for (core, load) in self.core_allocator.loads.lock().iter_mut() {
            *load -= usize::from(self.cores.contains(core));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_share_a_core_only_when_none_is_free_and_a_slot_keeps_its_own() {
        let core_allocator = CoreAllocator::new(&[0, 1, 2, 4, 4, 5]);
        let (wide, narrow) = (core_allocator.take(3, &[]), core_allocator.take(2, &[]));
        assert_eq!([&wide.cores[..], &narrow.cores], [&[0, 1, 2][..], &[4, 5]]);
        assert_eq!(core_allocator.take(1, &[]).cores, [0]);
        drop((wide, narrow));
        assert_eq!(core_allocator.take(2, &[4, 5]).cores, [4, 5]);
        assert_eq!(core_allocator.take(9, &[]).cores, [0, 1, 2, 4, 5]);
    }
}
