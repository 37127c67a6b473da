//! Timelines: turns the claims of one subject, predicate and lane into the periods in which each
//! value holds.

use notelith_parser::Millis;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::endings::{is_open, is_spoken, may_mean};
use crate::memory::reader::Stated;
use crate::proto::FactAction;

/// The start of a claim that gives none.
pub const UNKNOWN: Millis = Millis::MIN;
const MOST_LINKS: usize = 20;

/// A stretch of valid time in which one value holds, with the claims that support it.
pub struct Period<'s> {
    pub start: Millis,
    pub end: Option<Millis>,
    /// The first states the value.
    pub evidence: Vec<&'s Stated>,
    pub supersedes: Vec<&'s Stated>,
    pub superseded_by: Vec<&'s Stated>,
    /// Another value of a singular slot was stated for its very start.
    pub tied: bool,
    pub withdrawn: Option<FactAction>,
    last_stated: Millis,
    /// Another value has followed it, so stating it again starts a new period.
    cut: bool,
}

impl Period<'_> {
    /// Whether the period includes `time` and has not been withdrawn.
    pub fn holds(&self, time: Millis) -> bool {
        self.withdrawn.is_none() && self.start <= time && self.end.is_none_or(|end| time < end)
    }
}

/// The claims of each lane, in the order of the lanes' names.
pub fn by_lane(claims: &[Stated]) -> Vec<Vec<&Stated>> {
    let mut sorted: Vec<_> = claims.iter().collect();
    sorted.sort_by_key(|stated| &stated.holder.lane);
    let lanes = sorted.chunk_by(|a, b| a.holder.lane == b.holder.lane);
    lanes.map(<[_]>::to_vec).collect()
}

/// What a withdrawal must repeat of a claim to take it back.
type Identity<'s> = (&'s str, Option<Millis>, Option<Millis>, &'s str, FactAction);

fn identity(stated: &Stated) -> Identity<'_> {
    let (claim, own) = (&stated.claim, (&stated.holder.event, &stated.claim.action));
    let (event, action) = claim.withdraws.as_ref().map_or(own, |(e, a)| (e, a));
    (&stated.key, claim.from, claim.to, event, *action)
}

/// An order that depends on what the notes say, and not on their ids.
fn place(stated: &Stated) -> (&str, &str, u32) {
    (&stated.holder.event, &stated.holder.path, stated.claim.line)
}

/// The claims that stand, and those that were withdrawn, each with its withdrawal.
fn split_withdrawn<'s>(claims: &[&'s Stated]) -> (Vec<&'s Stated>, Vec<(&'s Stated, &'s Stated)>) {
    let (mut withdrawals, mut standing): (Vec<&Stated>, Vec<&Stated>) =
        claims.iter().partition(|s| s.claim.withdraws.is_some());
    withdrawals.sort_by_key(|stated| place(stated));
    let by_claim: FxHashMap<_, _> = withdrawals.iter().map(|&w| (identity(w), w)).collect();
    let mut withdrawn = Vec::new();
    standing.retain(|&stated| {
        let withdrawal = by_claim.get(&identity(stated));
        withdrawn.extend(withdrawal.map(|&withdrawal| (stated, withdrawal)));
        withdrawal.is_none()
    });
    (standing, withdrawn)
}

/// The periods that claims make. In a `singular` slot, a later value ends the earlier ones.
pub fn periods<'s>(claims: &[&'s Stated], singular: bool) -> Vec<Period<'s>> {
    let (standing, mut withdrawn) = split_withdrawn(claims);
    let mut periods = sweep(&standing, singular);
    // Each amendment leaves a fact of its own, which takes no other's place.
    withdrawn.sort_by_key(|(_, withdrawal)| place(withdrawal));
    for together in withdrawn.chunk_by(|a, b| a.1.holder.id == b.1.holder.id) {
        let claims: Vec<_> = together.iter().map(|pair| pair.0).collect();
        let by_value: FxHashMap<_, _> = together.iter().map(|p| (&p.0.key, p.1)).collect();
        for mut period in sweep(&claims, false) {
            let withdrawal = by_value[&period.evidence[0].key];
            period.withdrawn = Some(withdrawal.claim.action);
            period.evidence.push(withdrawal);
            periods.push(period);
        }
    }
    periods
}

fn is_end(stated: &Stated) -> bool {
    let claim = &stated.claim;
    claim.action == FactAction::End || claim.from.is_none() && claim.to.is_some()
}

/// What happens in one instant, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    End,
    Start,
    /// The turns of a conversation may all have one time, and an ending follows what it names.
    LateEnd,
}

/// (time, step, claim), in order.
fn marks<'s>(claims: &[&'s Stated]) -> Vec<(Millis, Step, &'s Stated)> {
    let mut first_starts = FxHashMap::<&str, Millis>::default();
    let mut marks = Vec::with_capacity(claims.len());
    for &stated in claims.iter().filter(|stated| !is_end(stated)) {
        let start = stated.claim.from.unwrap_or(UNKNOWN);
        let first = first_starts.entry(&stated.key).or_insert(start);
        *first = start.min(*first);
        marks.push((start, Step::Start, stated));
    }
    for &stated in claims.iter().filter(|stated| is_end(stated)) {
        let Some(end) = stated.claim.to else { continue };
        let begins_then = |other: &&Stated| {
            other.claim.from == Some(end)
                && other.holder.id != stated.holder.id
                && may_mean(stated, other)
        };
        let is_late = is_spoken(stated) && !is_open(stated) && claims.iter().any(begins_then);
        marks.push((end, if is_late { Step::LateEnd } else { Step::End }, stated));
        // "Until 2020" closes what is known of the value, or else is all that is known.
        let is_known = first_starts.get(&*stated.key).is_some_and(|&s| s < end);
        if !is_known && stated.claim.action != FactAction::End {
            marks.push((UNKNOWN, Step::Start, stated));
        }
    }
    marks.sort_by_key(|&(time, step, stated)| (time, step, place(stated)));
    marks
}

fn sweep<'s>(claims: &[&'s Stated], singular: bool) -> Vec<Period<'s>> {
    let mut periods: Vec<Period> = Vec::new();
    let mut latest = FxHashMap::<&str, usize>::default();
    let mut before: Vec<usize> = Vec::new();
    for instant in marks(claims).chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (time, starts) = (instant[0].0, instant[0].1 == Step::Start);
        let mut now = Vec::new();
        for &(_, _, stated) in instant {
            let mut known = latest.get(&*stated.key).copied();
            if is_spoken(stated) {
                let holds = |at: &usize| periods[*at].holds(time);
                let fits = |at: &usize| {
                    periods[*at]
                        .evidence
                        .iter()
                        .any(|own| !is_end(own) && may_mean(stated, own))
                };
                // Where it may mean several, it ends none.
                let mut meant = latest.values().copied().filter(holds).filter(fits);
                let only = meant.next().filter(|_| meant.next().is_none());
                known = known.filter(holds).or(only);
                // "I have a dog" was about Rex, and ends with him.
                let kind = known.and_then(|at| {
                    latest.get(&*periods[at].evidence[0].claim.sub_kind.to_lowercase())
                });
                if let Some(&unnamed) = kind.filter(|at| holds(at)) {
                    periods[unnamed].end = Some(time);
                }
            }
            let known = known.map(|at| (at, &mut periods[at]));
            let end = stated.claim.to.filter(|_| !is_end(stated));
            match known {
                Some((_, period)) if !starts => {
                    period.end = Some(period.end.map_or(time, |end| end.min(time)));
                    // One that also started the period is there already.
                    if !period.evidence.iter().any(|&e| std::ptr::eq(e, stated)) {
                        period.evidence.push(stated);
                    }
                }
                None if !starts => {}
                Some((at, period)) if !period.cut && period.end.is_none_or(|end| end >= time) => {
                    // An end that is stated closes what others leave open.
                    period.end = period.end.filter(|&end| end > time).max(end);
                    period.evidence.push(stated);
                    now.extend((period.last_stated != time).then_some(at));
                    period.last_stated = time;
                }
                _ => {
                    latest.insert(&stated.key, periods.len());
                    now.push(periods.len());
                    periods.push(Period {
                        start: time,
                        end,
                        evidence: vec![stated],
                        supersedes: Vec::new(),
                        superseded_by: Vec::new(),
                        tied: false,
                        withdrawn: None,
                        last_stated: time,
                        cut: false,
                    });
                }
            }
        }
        if singular && starts {
            let replaced = |at: &usize| periods[*at].evidence[0].key.as_str();
            let stated: FxHashSet<_> = now.iter().map(replaced).collect();
            let others = before.iter().filter(|at| !stated.contains(replaced(at)));
            let others: Vec<_> = others.copied().collect();
            succeed(&mut periods, &others, &now, time);
            before = now;
        }
    }
    periods
}

/// In a singular slot, the values stated for `time` end all others for good.
fn succeed(periods: &mut [Period], old: &[usize], new: &[usize], time: Millis) {
    let values = |places: &[usize]| -> Vec<_> {
        let some = places.iter().take(MOST_LINKS);
        some.map(|&at| periods[at].evidence[0]).collect()
    };
    let (old_values, new_values) = (values(old), values(new));
    for &at in old {
        let period = &mut periods[at];
        period.end = Some(period.end.map_or(time, |end| end.min(time)));
        (period.cut, period.superseded_by) = (true, new_values.clone());
    }
    for &at in new {
        let period = &mut periods[at];
        if period.start == time {
            (period.tied, period.supersedes) = (new.len() > 1, old_values.clone());
        }
    }
}

/// Whether claims that start before all of `recent` could not change what holds at `time` in a
/// singular slot. That is so once one instant has replaced every value of the instant before it.
pub fn is_settled(recent: &[&Stated], time: Millis) -> bool {
    let (mut starts, _) = split_withdrawn(recent);
    starts.retain(|stated| !is_end(stated) && stated.claim.from.is_some_and(|from| from <= time));
    starts.sort_by_key(|stated| stated.claim.from);
    let instants = starts.chunk_by(|a, b| a.claim.from == b.claim.from);
    let values = instants.map(|instant| instant.iter().map(|stated| &stated.key).collect());
    let values: Vec<FxHashSet<_>> = values.collect();
    values.windows(2).any(|pair| pair[0].is_disjoint(&pair[1]))
}
