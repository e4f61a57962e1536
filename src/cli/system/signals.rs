//! Turns signals into a flag, so that a search can stop with its progress kept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use std::{io, thread};

use sokolean::system::Stopwatch;

use super::os;

static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static OUT_OF_TIME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_LATE: AtomicBool = AtomicBool::new(false);

/// The flag that Ctrl-C, a request to end, a closing terminal and the approach of `ulimit -t` set from
/// the first call on. Call it once the input is read: until then a signal should simply end the
/// process.
///
/// A second signal does no more than the first. `timeout` and a closing terminal send two at once,
/// and dying of the second would lose the checkpoint.
pub fn stop_flag() -> &'static AtomicBool {
    shared_flag()
}

fn shared_flag() -> &'static Arc<AtomicBool> {
    STOP.get_or_init(|| {
        let stop = Arc::default();
        os::catch_stops(&stop);
        os::warn_of_time_limit([&OUT_OF_TIME, &stop]);
        stop
    })
}

/// Has SIGUSR1 set the [`stop_flag`] too. Launchers pass that one on and let the ranks end in their own
/// time, whereas `mpirun` kills them a second after SIGINT or SIGTERM.
#[cfg(all(unix, feature = "mpi"))]
pub fn stop_on_usr1() {
    os::catch(signal_hook::consts::SIGUSR1, shared_flag());
}

/// Whether a signal has set the [`stop_flag`].
pub fn received() -> bool {
    STOP.get().is_some_and(|stop| stop.load(Ordering::Relaxed))
}

/// Sets the [`stop_flag`] after this time. It does not count while the machine sleeps.
pub fn stop_after(total: Duration) -> io::Result<()> {
    let began = Stopwatch::start();
    let wait = move || {
        while let Some(left) = total.checked_sub(began.elapsed()) {
            thread::sleep(left);
        }
        IS_LATE.store(true, Ordering::Relaxed);
        stop_flag().store(true, Ordering::Relaxed);
    };
    thread::Builder::new().stack_size(64 << 10).spawn(wait).map(drop)
}

/// Why the [`stop_flag`] was set, if that was for want of time.
pub fn time_is_up() -> Option<&'static str> {
    let reasons = [
        (&**OUT_OF_TIME, "the limit on processor time is nearly used up"),
        (&IS_LATE, "the total time is used up"),
    ];
    reasons.into_iter().find_map(|(flag, reason)| flag.load(Ordering::Relaxed).then_some(reason))
}
