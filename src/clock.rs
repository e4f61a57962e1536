//! The time that a search has had. It does not count while the machine sleeps.

use std::time::Duration;

/// Measures such time.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Duration);

impl Stopwatch {
    /// It begins now.
    pub fn start() -> Self {
        Self(now())
    }

    /// The time since it began.
    pub fn elapsed(self) -> Duration {
        now().saturating_sub(self.0)
    }
}

#[cfg(not(any(windows, target_family = "wasm")))]
fn now() -> Duration {
    use std::{sync::LazyLock, time::Instant};
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed()
}

/// The standard library's clock runs on through sleep there.
#[cfg(windows)]
#[allow(unsafe_code)]
fn now() -> Duration {
    let mut ticks = 0;
    // SAFETY: it only writes the number that it is pointed to.
    unsafe {
        windows_sys::Win32::System::WindowsProgramming::QueryUnbiasedInterruptTime(&mut ticks)
    };
    Duration::from_nanos(100 * ticks)
}

/// WebAssembly has no clock, so there the estimated time of the work stands for one.
#[cfg(target_family = "wasm")]
pub static NANOSECONDS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);

#[cfg(target_family = "wasm")]
fn now() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(std::sync::atomic::Ordering::Relaxed))
}
