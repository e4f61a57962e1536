//! A *race*: ranks work apart, until one wins or all have done their share.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Ranks, decode, encode};
use crate::store::Result;

/// How often a rank looks for news of the others.
const LOOK: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Serialize, Deserialize)]
enum News {
    ShareDone(u32),
    Won,
}

/// If the watch panicked and the work went on, the rank would never end, nor those that wait for it.
struct CallOffOnPanic<'a>(&'a (dyn Fn() + Sync));

impl Drop for CallOffOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}

impl Ranks {
    /// `work` returns whether it has won. It calls its argument once, when it has done its share, with a
    /// number for all to `hear`, and may then go on. Another thread calls `call_off` when the race is
    /// over, and the work should end. No keys may be on their way.
    #[track_caller]
    pub fn race(
        &self,
        hear: &(dyn Fn(u32) + Sync),
        call_off: &(dyn Fn() + Sync),
        work: impl FnOnce(&dyn Fn(u32)) -> bool,
    ) -> Result<()> {
        let (own_news, own_heard) = channel();
        let tell = move |news: News| {
            let others = (0..self.size).filter(|&rank| rank != self.rank);
            others.for_each(|rank| self.transport().send(rank, self.tag(), encode(&news)));
            // The watch may have ended.
            _ = own_news.send(news);
        };
        let watch = move || {
            let (mut busy, _unwinding) = (self.size, CallOffOnPanic(call_off));
            while busy > 0 {
                let own = match own_heard.recv_timeout(LOOK) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    own => own.ok(),
                };
                let others = std::iter::from_fn(|| self.receive()).map(|bytes| decode(&bytes));
                for news in own.into_iter().chain(others) {
                    let News::ShareDone(number) = news else { return call_off() };
                    hear(number);
                    busy -= 1;
                }
            }
            call_off();
        };
        std::thread::scope(move |scope| {
            scope.spawn(watch);
            if work(&|number| tell(News::ShareDone(number))) {
                tell(News::Won);
            }
            drop(tell);
        });
        self.end_exchange((), &mut || Ok(self.receive().is_some())).map(drop)
    }
}
