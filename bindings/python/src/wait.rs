//! Waiting for a search as a Python function should, and its errors as exceptions.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use sokolean::{Progress, SearchError};

/// How often Python gets to handle a signal.
const POLL: Duration = Duration::from_millis(50);

pyo3::import_exception!(sokolean._errors, LimitError);
pyo3::import_exception!(sokolean._errors, MemoryLimitError);

pub type Watch<'a> = &'a mut dyn FnMut(&Progress);

/// Runs `work` on a thread of its own, without the GIL. If a signal's handler or `progress` raises an
/// exception, it stops the work and then raises that. A panic becomes a `RuntimeError`.
pub fn wait<T: Send>(
    py: Python,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(Watch, &AtomicBool) -> T + Send,
) -> PyResult<T> {
    let (stop, progress) = (&AtomicBool::new(false), &progress);
    let heed = |py: Python, now: Option<Progress>| {
        py.check_signals()?;
        let Some((callback, now)) = progress.as_ref().zip(now) else { return Ok(()) };
        let Progress { lower_bound, best, states_expanded, states_stored, disk_bytes, .. } = now;
        let (route, seconds) = (now.route.as_deref(), now.elapsed.as_secs_f64());
        let fields =
            (lower_bound, best, route, states_expanded, states_stored, disk_bytes, seconds);
        callback.call1(py, fields).map(drop)
    };
    py.detach(|| {
        thread::scope(|scope| {
            let ((sender, glimpses), mut heeded) = (channel(), Ok(()));
            let work = move || work(&mut |now| _ = sender.send(now.clone()), stop);
            let worker = thread::Builder::new().spawn_scoped(scope, work)?;
            loop {
                let now = match glimpses.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    // A slow callback gets only the latest.
                    now => glimpses.try_iter().last().or(now.ok()),
                };
                heeded =
                    heeded.and_then(|()| Python::try_attach(|py| heed(py, now)).unwrap_or(Ok(())));
                stop.store(heeded.is_err(), Relaxed);
            }
            let bug =
                |_| PyRuntimeError::new_err("internal error: the level is worth a bug report");
            let result = worker.join().map_err(bug);
            heeded.and(result)
        })
    })
}

pub fn bad_input(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn exception(error: SearchError) -> PyErr {
    let message = error.to_string();
    match error {
        SearchError::Io { file, cause, .. } if cause.raw_os_error().is_some() => {
            PyOSError::new_err((cause.raw_os_error(), cause.to_string(), file.into_os_string()))
        }
        SearchError::Io { .. } | SearchError::Damaged { .. } => PyOSError::new_err(message),
        SearchError::TooLarge { .. } => LimitError::new_err(message),
        SearchError::Memory { .. } => MemoryLimitError::new_err(message),
        SearchError::Contradiction { .. } => PyRuntimeError::new_err(message),
        _ => bad_input(message),
    }
}
