//! The threads of a search. Its steps are decided on the caller's thread, which also shows the progress
//! and hears of other ranks' halts while a step runs.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use crate::control::Control;
use crate::parallel::Pool;
use crate::report::Progress;
use crate::store::{Result, StoreError};

/// How often the progress callback is called.
const GLIMPSE: Duration = Duration::from_millis(200);

pub struct Runner<'a> {
    control: &'a Control<'a>,
    callback: &'a mut dyn FnMut(&Progress),
    shown_at: Duration,
    /// Most levels are done before it would pay to start one.
    pool: Option<Pool>,
}

impl<'a> Runner<'a> {
    pub fn new(control: &'a Control<'a>, callback: &'a mut dyn FnMut(&Progress)) -> Self {
        Self { control, callback, shown_at: control.elapsed(), pool: None }
    }

    /// From now on, steps run on so many threads of their own. WebAssembly has none.
    pub fn start_threads(&mut self, threads: usize) -> Result<()> {
        if self.pool.is_none() && !cfg!(target_family = "wasm") {
            let failure = |cause| StoreError::Io { file: "starting threads".into(), cause };
            self.pool = Some(Pool::new(threads).map_err(failure)?);
        }
        Ok(())
    }

    pub fn run<R: Send>(&mut self, step: impl FnOnce() -> R + Send) -> R {
        self.run_beside(step, &mut || {})
    }

    /// Calls `meanwhile` a few times a second, for as long as the step runs.
    pub fn run_beside<R: Send>(
        &mut self,
        step: impl FnOnce() -> R + Send,
        meanwhile: &mut dyn FnMut(),
    ) -> R {
        let mut result = None;
        self.supervise(Box::new(|| result = Some(step())), meanwhile);
        result.expect("the step has ended")
    }

    fn supervise(&mut self, step: Box<dyn FnOnce() + Send + '_>, meanwhile: &mut dyn FnMut()) {
        let Self { control, callback, shown_at, pool } = self;
        let mut glimpse = || {
            control.relay_halt();
            // WebAssembly has no thread to show a gain during the step, however long that takes.
            if cfg!(target_family = "wasm") || control.elapsed() >= *shown_at + GLIMPSE / 8 * 7 {
                *shown_at = control.elapsed();
                callback(&control.progress());
            }
        };
        glimpse();
        let Some(pool) = pool else { return step() };
        let (running, ended) = channel::<()>();
        let step = move || {
            let _running = running;
            step();
        };
        pool.run(Box::new(step), &mut || {
            while ended.recv_timeout(GLIMPSE) == Err(RecvTimeoutError::Timeout) {
                glimpse();
                meanwhile();
            }
        });
    }
}
