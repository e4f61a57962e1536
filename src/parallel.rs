//! Sharing work among the threads of the search that the caller belongs to.

use std::cell::Cell;
use std::io;
use std::sync::Mutex;
use std::thread::JoinHandle;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    /// The size of the [`Pool`] that this thread is in. Any other thread works alone.
    static THREADS: Cell<usize> = const { Cell::new(1) };
}

/// How many threads [`each`] can use here.
pub fn threads() -> usize {
    THREADS.get()
}

/// Calls `work` with each number below `count`. It takes no type, so that it is compiled only once.
pub fn each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    if threads().min(count) <= 1 {
        return (0..count).for_each(work);
    }
    rayon_core::in_place_scope_fifo(|scope| {
        (1..count).for_each(|at| scope.spawn_fifo(move |_| work(at)));
        work(0);
    });
}

/// The result of `work` for each item, in their order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let slots = Vec::from_iter(items.into_iter().map(|item| Mutex::new((Some(item), None))));
    each(slots.len(), &|at| {
        let slot = &mut *slots[at].lock().expect("no thread panics");
        slot.1 = slot.0.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect("no thread panics").1).collect()
}

/// Threads that have ended, and given back their stacks, once it is dropped.
pub struct Pool {
    pool: Option<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    pub fn new(size: usize) -> io::Result<Self> {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(size).spawn_handler(|thread| {
            threads.push(std::thread::Builder::new().spawn(move || {
                THREADS.set(size);
                thread.run();
            })?);
            Ok(())
        });
        let pool = builder.build().map_err(io::Error::other)?;
        Ok(Self { pool: Some(pool), threads })
    }

    /// Runs `work` on its threads, and `wait` on the caller's meanwhile.
    pub fn run(&self, work: Box<dyn FnOnce() + Send + '_>, wait: &mut dyn FnMut()) {
        self.pool.as_ref().expect("it is taken only when dropped").in_place_scope(|scope| {
            scope.spawn(|_| work());
            wait();
        });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
