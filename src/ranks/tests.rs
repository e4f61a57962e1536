//! The exchange and the collective calls, on a network that delays and reorders messages.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::*;
use crate::build_limits::Team;
use crate::store::StoreError;

#[test]
fn every_packet_arrives_within_its_own_exchange() {
    threads::run(4, |ranks| {
        for round in 0..50_u8 {
            let mut received = Vec::new();
            let receive = &mut || Ok(ranks.receive().map(|it| received.push(it)).is_some());
            for number in 0..round % 5 {
                for to in (0..4).filter(|&to| to != ranks.rank()) {
                    ranks.send(to, vec![round, ranks.rank() as u8, number], 4, receive).unwrap();
                }
            }
            assert_eq!(ranks.end_exchange(ranks.rank(), receive).unwrap(), [0, 1, 2, 3]);
            received.sort();
            let others = (0..4).filter(|&from| usize::from(from) != ranks.rank());
            let sent = others.flat_map(|from| (0..round % 5).map(move |it| vec![round, from, it]));
            assert_eq!(received, Vec::from_iter(sent));
        }
    });
}

#[test]
fn values_of_any_length_are_gathered() {
    threads::run(3, |ranks| {
        for length in 60..90 {
            let value = |rank: usize| vec![rank as u8; length * rank];
            assert_eq!(ranks.all_gather(value(ranks.rank())).unwrap(), [0, 1, 2].map(value));
        }
    });
}

#[test]
fn a_failure_reaches_ranks_that_are_sending_and_leaves_them_fit_to_go_on() {
    threads::run(3, |ranks| {
        let work = || {
            if ranks.rank() == 1 {
                return Err(StoreError::damaged("pack".as_ref(), "torn"));
            }
            let receive = &mut || Ok(ranks.receive().is_some());
            (0..20).try_for_each(|_| ranks.send(1, vec![0; 10], 0, receive))?;
            ranks.end_exchange((), receive).map(drop)
        };
        let outcome = ranks.settle(work());
        assert!(matches!(outcome, Err(StoreError::Damaged { reason, .. }) if reason == "torn"));
        assert_eq!((ranks.alarm(), ranks.max(ranks.rank()).unwrap()), (None, 2));
    });
}

#[test]
fn a_stream_reaches_all_and_may_be_left_unread() {
    let bytes = Vec::from_iter((0..200_000_u32).map(|number| (number % 251) as u8));
    threads::run(3, |ranks| {
        if ranks.rank() == 1 {
            stream::send(ranks, |out| bytes.chunks(70_001).try_for_each(|it| out.write_all(it)))
                .unwrap();
        } else {
            let mut read = vec![0; if ranks.is_root() { bytes.len() } else { 5 }];
            stream::receive(ranks, 1, |input| input.read_exact(&mut read)).unwrap().unwrap();
            assert!(bytes.starts_with(&read));
        }
        ranks.barrier().unwrap();
    });
}

#[test]
fn a_pool_gives_each_rank_the_items_of_the_others_until_one_gives_up() {
    let pool = |pieces: usize| {
        threads::run(3, |ranks| {
            let (rank, asked, mut sum) = (ranks.rank(), AtomicUsize::new(0), 0);
            let go_on = &|| rank != 1 || asked.fetch_add(1, SeqCst) < pieces;
            let items = std::iter::repeat_n(1 + rank, 10_000 * rank);
            (ranks as &dyn Team).pool(go_on, items, |item| sum += item).map(|()| sum)
        })
    };
    assert_eq!(pool(usize::MAX), [80_000, 60_000, 20_000].map(Some));
    assert_eq!(pool(2), [None; 3]);
}

#[test]
fn a_panic_on_one_rank_ends_the_others() {
    let work = |ranks: &Ranks| {
        assert!(ranks.is_root(), "rank 1 has a bug");
        ranks.barrier()
    };
    assert!(std::panic::catch_unwind(|| threads::run(2, work)).is_err());
}

#[test]
fn ranks_count_those_that_share_their_machine_and_their_cores() {
    let places = [["a", "0-3"], ["a", "0-3"], ["a", "4-7"], ["b", "0-3"]];
    let count = |builds: [&str; 4]| {
        threads::run(4, |ranks| {
            ranks.neighbours(builds[ranks.rank()], places[ranks.rank()].map(String::from)).unwrap()
        })
    };
    assert_eq!(count(["new"; 4]), [(3, 2), (3, 2), (3, 1), (1, 1)].map(Ok));
    assert_eq!(count(["new", "new", "old", "new"]), [Err(2); 4]);
}
