//! Turns signals into a flag, so that a search can stop with its progress kept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// The flag that SIGINT, SIGTERM and SIGHUP set from the first call on. Call it once the input is
/// read: until then a signal should simply end the process.
///
/// A second signal does no more than the first. `timeout` and a closing terminal send two at once,
/// and dying of the second would lose the checkpoint.
pub fn stop_flag() -> &'static AtomicBool {
    STOP.get_or_init(|| {
        let stop = Arc::default();
        catch(SIGINT, &stop);
        catch(SIGTERM, &stop);
        // `nohup` works by leaving SIGHUP ignored.
        if !is_ignored(SIGHUP) {
            catch(SIGHUP, &stop);
        }
        stop
    })
}

/// Whether a signal has set the [`stop_flag`].
pub fn received() -> bool {
    STOP.get().is_some_and(|stop| stop.load(Ordering::Relaxed))
}

/// Makes a write past `ulimit -f` fail, as on a full disk, where it would kill the process.
pub fn survive_file_size_limit() {
    catch(SIGXFSZ, &Arc::default());
}

fn catch(signal: libc::c_int, flag: &Arc<AtomicBool>) {
    signal_hook::flag::register(signal, Arc::clone(flag)).expect("the signal can be caught");
}

#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
