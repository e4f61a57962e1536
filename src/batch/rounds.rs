//! The rounds: hard levels take [turns](super::turn), side by side as far as threads and memory allow.
//!
//! Levels side by side do more than threads on one, since no thread waits for another.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::files::Cursor;
use super::plan::{MIB, Plan};
use super::run::{Run, temporary};
use super::standing::is_same_board;
use super::turn::{Share, Turn};

/// Levels run side by side only if each has this much memory.
const LEAST_SHARE: u64 = 120 * MIB;
/// How often the turns are looked after.
const POLL: Duration = Duration::from_millis(25);

/// Gives turns until no level is open, or the run is stopped.
pub fn play(run: &mut Run) {
    let (plan, (end, ended)) = (run.plan, mpsc::channel());
    let mut levels = Cursor::new(&plan.files);
    thread::scope(|scope| {
        let (mut turns, mut next) = (Vec::<Turn>::new(), None);
        loop {
            // 1. Tell what is settled. A turn has just ended, so the observer can have its memory.
            run.tell_waiting(false);
            crate::cpu::trim_heap();
            // 2. Begin the turns that are due. One that needs another's memory or folder waits for its end.
            while let Some(free) =
                share(plan, run.waiting.open(), &turns).filter(|_| !run.is_stopping())
                && let Some((place, entry)) =
                    next.take().or_else(|| Some(levels.get(run.waiting.take_due()?)))
            {
                let state = match run.waiting.get(place.index, &entry) {
                    Ok(state) => state,
                    Err(error) => {
                        run.waiting.fail(place.index, temporary(error));
                        continue;
                    }
                };
                let whole =
                    share(plan, 1, &turns).map(|it| Share { disk_parts: free.disk_parts, ..it });
                let is_twin = |turn: &Turn| {
                    turn.entry.level.as_ref().is_ok_and(|it| is_same_board(&entry, it))
                };
                let is_in_use = run.recorder.goes_by_board() && turns.iter().any(is_twin);
                let share = if state.tried.memory_share { whole } else { Some(free) };
                let Some(share) = share.filter(|_| !is_in_use) else {
                    next = Some((place, entry));
                    break;
                };
                let (turn, search) = Turn::begin(run, place, entry, state, share);
                let (end, failed) = (end.clone(), end.clone());
                let work = move || {
                    _ = end.send((place.index, panic::catch_unwind(AssertUnwindSafe(search))));
                };
                if let Err(cause) = thread::Builder::new().spawn_scoped(scope, work) {
                    let error = crate::SearchError::Io { file: "starting threads".into(), cause };
                    _ = failed.send((place.index, Ok(Err(error))));
                }
                turns.push(turn);
            }
            if turns.is_empty() {
                return;
            }
            // 3. Look after them until one ends. A turn that is over goes on while no other level waits,
            // unless it could have more threads.
            let is_wanted = run.waiting.open() > turns.len() || idle_threads(plan, &turns) > 0;
            let (index, result) = loop {
                turns.iter_mut().for_each(|turn| turn.look_after(run, is_wanted));
                run.flush_if_due();
                if let Ok(ended) = ended.recv_timeout(POLL) {
                    break ended;
                }
            };
            let at = turns.iter().position(|turn| turn.place.index == index).expect("it has begun");
            turns
                .swap_remove(at)
                .end(run, result.unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
    });
}

fn idle_threads(plan: &Plan, turns: &[Turn]) -> usize {
    plan.options.threads.max(1) - turns.iter().map(|turn| turn.share.threads).sum::<usize>()
}

/// What another turn gets beside these, while so many levels are `open`. As they get fewer, the shares
/// only grow, so the turns in hand always leave enough.
fn share(plan: &Plan, open: usize, turns: &[Turn]) -> Option<Share> {
    let (options, level, threads) =
        (&plan.options, plan.files.reading(), idle_threads(plan, turns));
    let is_in_rounds = options.time_limit.is_none() && open > 1;
    let fit = (options.memory / (LEAST_SHARE + level)) as usize;
    let width = if is_in_rounds { options.threads.min(open).min(fit).max(1) } else { 1 };
    let free = width.checked_sub(turns.len()).filter(|&free| free > 0 && threads > 0)?;
    Some(Share {
        threads: threads.div_ceil(free),
        memory: if width > 1 { options.memory / width as u64 - level } else { options.memory },
        disk_parts: (free + usize::from(is_in_rounds)) as u64,
    })
}
