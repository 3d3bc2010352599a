//! The open connections by address, and who makes way when there is no room.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::meter::Metered;
use crate::send_queue;

/// How long a connection must have been quiet to make way: for a newcomer whose address would still
/// hold fewer, and for any other.
const QUIET_FOR_FAIRNESS: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(10);
/// For one newcomer.
const MAX_CANDIDATES: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Slots(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    by_address: HashMap<IpAddr, HashMap<u64, Holder>>,
    /// By id, and so by age.
    addresses: BTreeMap<u64, IpAddr>,
    next_id: u64,
}

struct Holder {
    socket: Metered,
    /// The bytes that were on their way to it, when it was last considered.
    queued: usize,
    displaced: CancellationToken,
}

/// A connection's place, until this is dropped.
pub(crate) struct Slot {
    slots: Slots,
    id: u64,
    pub(crate) displaced: CancellationToken,
}

impl Slots {
    /// With `limit` open, there is room only if one makes way.
    pub(crate) fn take(&self, peer: IpAddr, socket: &Metered, limit: usize) -> Option<Slot> {
        let (mut table, address) = (self.table(), holder_of(peer));
        let held = table.by_address.get(&address).map_or(0, HashMap::len);
        if table.addresses.len() >= limit {
            table.displace(held)?;
        }
        let (id, displaced) = (table.next_id, CancellationToken::new());
        table.next_id += 1;
        let holder = Holder {
            socket: socket.clone(),
            queued: 0,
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
    pub(crate) fn make_way(&self) {
        self.table().displace(usize::MAX);
    }

    /// Every connection so far has a lower id.
    pub(crate) fn mark(&self) -> u64 {
        self.table().next_id
    }

    pub(crate) fn has_any_before(&self, mark: u64) -> bool {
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
        for _ in 0..MAX_CANDIDATES {
            if self.try_quietest(held)? {
                return Some(());
            }
        }
        None
    }

    /// False if that one turns out to be busy.
    fn try_quietest(&mut self, held: usize) -> Option<bool> {
        let most = self.by_address.values().map(HashMap::len).max()?;
        let least = match held.saturating_add(1) < most {
            true => QUIET_FOR_FAIRNESS,
            false => QUIET,
        };
        let holders = self.by_address.values().filter(|it| it.len() == most);
        let quiet = (holders.flatten()).map(|(&id, it)| (it.socket.meter.quiet_for(), id));
        let (_, id) = quiet.max().filter(|&(time, _)| time >= least)?;
        // A slow reader works through megabytes in the kernel's queue, unseen.
        let holder = self
            .by_address
            .get_mut(self.addresses.get(&id)?)?
            .get_mut(&id)?;
        let queued = send_queue::len(&holder.socket.tcp());
        if mem::replace(&mut holder.queued, queued) != queued && queued > 0 {
            holder.socket.meter.restart_quiet();
            return Some(false);
        }
        self.remove(id)?.displaced.cancel();
        Some(true)
    }
}

impl Slot {
    /// Counts it to the client that a balancer has named.
    pub(crate) fn belongs_to(&self, peer: IpAddr) {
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
