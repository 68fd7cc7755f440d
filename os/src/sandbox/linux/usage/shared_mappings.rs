//! The memory in a tree's shared mappings that have no file.
//!
//! Such a mapping keeps all its pages while any part of it is mapped, so it counts as it was asked for.

use std::collections::HashMap;

#[derive(Default)]
pub(in crate::sandbox::system) struct SharedMappings {
    bytes_by_inode: HashMap<u64, u64>,
    /// Mappings that a sample has shown before their requests were counted.
    bytes_seen_early: u64,
}

impl SharedMappings {
    /// Takes a sample: the bytes asked for since the last one, and by inode what is mapped now.
    pub fn update(&mut self, requested_bytes: u64, mapped: &HashMap<u64, u64>) {
        self.bytes_by_inode.retain(|inode, _| mapped.contains_key(inode));
        let new = Vec::from_iter(
            mapped.iter().filter(|(inode, _)| !self.bytes_by_inode.contains_key(inode)),
        );
        let seen_bytes = self.bytes_seen_early + new.iter().map(|(_, bytes)| **bytes).sum::<u64>();
        self.bytes_seen_early = seen_bytes.saturating_sub(requested_bytes);
        // Any of the new mappings may be the rest of one that was larger.
        let unseen_bytes = requested_bytes.saturating_sub(seen_bytes);
        self.bytes_by_inode
            .extend(new.into_iter().map(|(&inode, bytes)| (inode, bytes + unseen_bytes)));
    }

    pub fn bytes(&self) -> u64 {
        self.bytes_by_inode.values().sum()
    }
}

#[test]
fn a_freed_mapping_stops_counting_and_a_shrunk_one_does_not() {
    let mut mappings = SharedMappings::default();
    let mut sample = |requested, mapped: &[(u64, u64)]| {
        mappings.update(requested, &mapped.iter().copied().collect());
        mappings.bytes()
    };
    assert_eq!(sample(302, &[(1, 1), (2, 1), (3, 300)]), 302);
    assert_eq!(sample(300, &[(1, 1), (2, 1), (4, 300)]), 302);
    assert_eq!(sample(0, &[(4, 1)]), 300);
    assert_eq!(sample(500, &[(5, 1)]), 500);
    assert_eq!([sample(0, &[(6, 70)]), sample(71, &[(6, 70), (7, 1)])], [70, 71]);
}
