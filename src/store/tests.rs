//! The whole store against sets in memory, so small that a few dozen keys spill and merge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::testing::{TINY, Unsynced, for_all};

#[derive(Clone, Debug)]
enum Action {
    Write(Vec<(BucketId, Key<2>)>),
    Discard(BucketId),
    Merge,
    Checkpoint,
    /// Goes back to the last checkpoint.
    Crash,
}

type Model = BTreeMap<BucketId, BTreeSet<Key<2>>>;

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => vec((0..3_u64, [0..2_u64, 0..150_u64]), 1..120).prop_map(Action::Write),
        1 => (0..3_u64).prop_map(Action::Discard),
        2 => Just(Action::Merge),
        2 => Just(Action::Checkpoint),
        1 => Just(Action::Crash),
    ]
}

fn open(path: &Path) -> Store<2> {
    let mut dir = Directory::new(path, None, Arc::new(Unsynced));
    let manifest = dir.read().unwrap();
    if manifest.is_some() {
        dir.lock().unwrap();
    }
    let mut store = Store::new(TINY, Some(dir), Vec::new(), 2);
    manifest.inspect(|manifest| store.load(&manifest.table).unwrap());
    store
}

/// The keys of one bucket that another lacks, batch by batch.
fn difference<const N: usize>(store: &mut Store<N>, id: BucketId, other: BucketId) -> Vec<Key<N>> {
    let (mut jobs, mut keys) = ([Job::new(vec![(id, 0)], [0; N])], Vec::new());
    store.prepare(&mut jobs[0], |_| vec![other]).unwrap();
    while !jobs[0].is_done() {
        let parts = store.read_batch(&mut jobs, |_, range| {
            range.strike_out(other, &|| true)?;
            Ok(range.survivors().to_vec())
        });
        for part in parts.unwrap() {
            jobs[0].advance(part.to);
            keys.extend(part.out);
        }
    }
    keys
}

#[test]
fn buckets_keep_their_keys_through_spills_merges_and_crashes() {
    for_all(100, vec(action(), 1..25), play);
}

fn play(actions: Vec<Action>) {
    let dir = tempfile::tempdir().unwrap();
    let (mut store, mut model, mut saved) = (open(dir.path()), Model::new(), Model::new());
    for action in actions {
        match action {
            Action::Write(entries) => {
                entries.iter().for_each(|&(id, key)| _ = model.entry(id).or_default().insert(key));
                store
                    .write(|writer| entries.iter().try_for_each(|&(id, key)| writer.write(id, key)))
                    .unwrap();
            }
            Action::Discard(id) => {
                model.remove(&id);
                store.advance(id, Span::ALL.to);
            }
            Action::Merge => {
                let Some(mut merges) = store.begin_merges() else { continue };
                while !merges.is_done() {
                    store.merge_batch(&mut merges).unwrap();
                }
            }
            Action::Checkpoint => {
                store.checkpoint(|_| Vec::new()).unwrap();
                saved = model.clone();
            }
            Action::Crash => {
                drop(store);
                (store, model) = (open(dir.path()), saved.clone());
            }
        }
    }
    assert!(store.ids(..).eq(model.keys().copied()));
    for (&id, keys) in &model {
        let others = model.get(&(id + 1)).cloned().unwrap_or_default();
        assert_eq!(difference(&mut store, id, id + 1), Vec::from_iter(keys - &others));
        for key in (0..150).map(|word| [1, word]) {
            assert_eq!(store.contains(id, key).unwrap(), keys.contains(&key));
        }
    }
}

#[test]
fn a_merge_drops_the_duplicates_among_a_buckets_runs() {
    let mut store = Store::<1>::new(Budget { runs: 1 << 16, ..TINY }, None, Vec::new(), 2);
    store.write(|writer| (0..41).try_for_each(|key| writer.write(1, [key % 8]))).unwrap();
    let mut merges = store.begin_merges().expect("five runs overlap");
    while !merges.is_done() {
        store.merge_batch(&mut merges).unwrap();
    }
    assert!((9..41).contains(&store.keys()), "{} keys", store.keys());
}

#[test]
fn without_a_directory_a_full_store_reports_a_shortage_of_memory() {
    let mut store = Store::<1>::new(TINY, None, Vec::new(), 2);
    let written = store.write(|writer| (0..1000).try_for_each(|key| writer.write(1, [key])));
    assert!(matches!(written, Err(StoreError::Full(Shortage::Memory, _))));
}

/// Narrow keys are sorted as one word with their places. Among over 256 buckets a place takes two bytes.
#[test]
fn a_packet_takes_each_key_to_its_bucket() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (narrow, wide) = (0x0180_0007_4000_0033, 0x8010_0000_c010_0001);
    for (keys, key_bits, id_bits) in
        [(1, 9, 0), (700, 40, wide), (9000, 5, 0x3_8000_0103), (9000, 20, narrow), (9000, 62, wide)]
    {
        let entry = |_| ([rng.u64(..1 << key_bits)], (rng.u64(..) & id_bits) + (5 << 31 | 6));
        let mut entries = Vec::from_iter((0..keys).map(entry));
        let mut expected = BTreeMap::<_, BTreeSet<_>>::new();
        entries.iter().for_each(|&(key, id)| _ = expected.entry(id).or_default().insert(key));
        let mut store = Store::<1>::new(Budget::new(1 << 24, 1, 1, false, 0), None, Vec::new(), 5);
        let send = |writer: &mut Writer<1>| {
            let packet = writer.pack(&mut entries, &mut Vec::new());
            writer.unpack(&packet)
        };
        store.write(send).unwrap();
        assert!(store.ids(..).eq(expected.keys().copied()));
        for (id, keys) in expected {
            assert!(difference(&mut store, id, 1).iter().eq(&keys));
        }
    }
}
