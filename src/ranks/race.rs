//! A *race*: ranks work apart, until one wins or all have done their share.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::Ranks;
use crate::store::Result;

/// How often a rank looks for news of the others.
const LOOK: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
enum News {
    ShareDone,
    Won,
}

impl Ranks {
    /// `work` returns whether it has won. It calls its argument once, when it has done its share, and
    /// may then go on. Another thread calls `call_off` when the race is over, and the work should end.
    /// No keys may be on their way.
    #[track_caller]
    pub fn race(
        &self,
        call_off: &(dyn Fn() + Sync),
        work: impl FnOnce(&dyn Fn()) -> bool,
    ) -> Result<()> {
        let tell = |news: News| {
            let others = (0..self.size).filter(|&rank| rank != self.rank);
            others.for_each(|rank| self.transport().send(rank, self.tag(), vec![news as u8]));
        };
        let (own_news, heard) = channel();
        let watch = move || {
            let mut busy = self.size;
            while busy > 0 {
                match heard.recv_timeout(LOOK) {
                    Ok(()) => busy -= 1,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
                for news in std::iter::from_fn(|| self.receive()) {
                    busy = if news == [News::Won as u8] { 0 } else { busy.saturating_sub(1) };
                }
            }
            call_off();
        };
        std::thread::scope(|scope| {
            scope.spawn(watch);
            let own_news = own_news;
            if work(&|| (tell(News::ShareDone), _ = own_news.send(())).0) {
                tell(News::Won);
            }
        });
        self.end_exchange((), &mut || Ok(self.receive().is_some())).map(drop)
    }
}
