//! Token buckets, which limit how often a caller may call.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

/// A full bucket allows the calls of this much time at once: by default, enough to upload any bundle.
const BURST: Duration = Duration::from_secs(30);
const MAX_ADDRESSES: usize = 65_536;
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// Calls a second.
pub type Rate = NonZeroU32;

#[derive(Default)]
pub struct Bucket {
    full_at: Option<Instant>,
}

impl Bucket {
    pub fn take(&mut self, rate: Rate, now: Instant) -> bool {
        let refill = Duration::from_secs(1) / rate.get();
        let full_at = self.full_at.map_or(now, |at| at.max(now)) + refill;
        let granted = full_at <= now + BURST;
        if granted {
            self.full_at = Some(full_at);
        }
        granted
    }
}

/// Returns the address that stands for a caller. One subscriber has a whole IPv6 /64.
pub fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// A bucket for each address that has called lately.
#[derive(Default)]
pub struct Addresses {
    buckets: HashMap<IpAddr, Bucket>,
    /// Shared by all further addresses once `buckets` is full.
    overflow: Bucket,
    swept_at: Option<Instant>,
}

impl Addresses {
    pub fn take(&mut self, address: IpAddr, rate: Rate, now: Instant) -> bool {
        let address = network_of(address);
        let may_sweep = self.swept_at.is_none_or(|at| at + SWEEP_INTERVAL <= now);
        if self.buckets.len() >= MAX_ADDRESSES && may_sweep {
            self.buckets.retain(|_, bucket| bucket.full_at > Some(now));
            self.swept_at = Some(now);
        }
        if self.buckets.len() >= MAX_ADDRESSES && !self.buckets.contains_key(&address) {
            return self.overflow.take(rate, now);
        }
        self.buckets.entry(address).or_default().take(rate, now)
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const RATE: Rate = Rate::new(2).unwrap();

    fn granted(addresses: &mut Addresses, address: &str, now: Instant) -> usize {
        (0..100).filter(|_| addresses.take(address.parse().unwrap(), RATE, now)).count()
    }

    #[test]
    fn a_bucket_holds_thirty_seconds_of_calls_and_refills_at_its_rate() {
        let (mut addresses, start) = (Addresses::default(), Instant::now());
        let at =
            |seconds| granted(&mut addresses, "192.0.2.1", start + Duration::from_secs(seconds));
        assert_eq!([0, 0, 5, 1_000].map(at), [60, 0, 10, 60]);
    }

    #[test]
    fn each_address_has_its_own_bucket_but_an_ipv6_network_shares_one() {
        let (mut addresses, now) = (Addresses::default(), Instant::now());
        let callers = ["192.0.2.1", "192.0.2.2", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2"];
        assert_eq!(callers.map(|caller| granted(&mut addresses, caller, now)), [60, 60, 0, 60, 0]);
    }

    #[test]
    fn a_crowd_of_addresses_takes_bounded_room_and_is_forgotten() {
        let (mut addresses, now) = (Addresses::default(), Instant::now());
        let crowd = (0..70_000).map(|number| Ipv4Addr::from_bits(number).into());
        assert_eq!(crowd.filter(|&address| addresses.take(address, RATE, now)).count(), 65_596);
        assert_eq!(addresses.buckets.len(), 65_536);
        assert_eq!(granted(&mut addresses, "192.0.2.1", now + Duration::from_secs(2)), 60);
        assert_eq!(addresses.buckets.len(), 1);
    }
}
