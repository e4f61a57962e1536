//! Turns signals into a flag, so that a search can stop with its progress kept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use super::os;

static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static OUT_OF_TIME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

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

/// Whether the [`stop_flag`] was set because the process has nearly used up its processor time.
pub fn is_out_of_time() -> bool {
    OUT_OF_TIME.load(Ordering::Relaxed)
}
