//! The open connections by address, and who makes way when there is no room.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::meter::Meter;

/// How long a connection must have been quiet to make way: for a newcomer whose address would still
/// hold fewer, and for any other.
const QUIET_FOR_FAIRNESS: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(super) struct Slots(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    by_address: HashMap<IpAddr, HashMap<u64, Holder>>,
    /// By id, and so by age.
    addresses: BTreeMap<u64, IpAddr>,
    next_id: u64,
}

struct Holder {
    meter: Meter,
    displaced: CancellationToken,
}

/// A connection's place, until this is dropped.
pub(super) struct Slot {
    slots: Slots,
    id: u64,
    pub(super) displaced: CancellationToken,
}

impl Slots {
    /// With `limit` open, there is room only if one makes way.
    pub(super) fn take(&self, peer: IpAddr, meter: &Meter, limit: usize) -> Option<Slot> {
        let (mut table, address) = (self.table(), holder_of(peer));
        let held = table.by_address.get(&address).map_or(0, HashMap::len);
        if table.addresses.len() >= limit {
            table.displace(held)?;
        }
        let (id, displaced) = (table.next_id, CancellationToken::new());
        table.next_id += 1;
        let holder = Holder {
            meter: meter.clone(),
            displaced: displaced.clone(),
        };
        table.insert(id, address, holder);
        Some(Slot {
            slots: self.clone(),
            id,
            displaced,
        })
    }

    /// Makes way for a newcomer that cannot be accepted yet, if some connection is quiet enough.
    pub(super) fn make_way(&self) {
        self.table().displace(usize::MAX);
    }

    /// Every connection so far has a lower id.
    pub(super) fn mark(&self) -> u64 {
        self.table().next_id
    }

    pub(super) fn has_any_before(&self, mark: u64) -> bool {
        self.table().addresses.range(..mark).next().is_some()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn insert(&mut self, id: u64, address: IpAddr, holder: Holder) {
        self.addresses.insert(id, address);
        self.by_address
            .entry(address)
            .or_default()
            .insert(id, holder);
    }

    fn remove(&mut self, id: u64) -> Option<Holder> {
        let address = self.addresses.remove(&id)?;
        let holders = self.by_address.get_mut(&address)?;
        let holder = holders.remove(&id);
        if holders.is_empty() {
            self.by_address.remove(&address);
        }
        holder
    }

    /// Ends the quietest connection of those that hold the most, for a newcomer that has `held`.
    fn displace(&mut self, held: usize) -> Option<()> {
        let most = self.by_address.values().map(HashMap::len).max()?;
        let least = match held.saturating_add(1) < most {
            true => QUIET_FOR_FAIRNESS,
            false => QUIET,
        };
        let holders = self.by_address.values().filter(|it| it.len() == most);
        let quiet = (holders.flatten()).map(|(&id, it)| (it.meter.quiet_for(), id));
        let (_, id) = quiet.max().filter(|&(time, _)| time >= least)?;
        self.remove(id)?.displaced.cancel();
        Some(())
    }
}

impl Slot {
    /// Counts it to the client that a balancer has named.
    pub(super) fn belongs_to(&self, peer: IpAddr) {
        let mut table = self.slots.table();
        if let Some(holder) = table.remove(self.id) {
            table.insert(self.id, holder_of(peer), holder);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.slots.table().remove(self.id);
    }
}

/// One IPv6 host may have a whole /64.
fn holder_of(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
