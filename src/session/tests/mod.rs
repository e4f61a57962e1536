//! Whole searches, with the store and the tables squeezed so that tiny levels reach every path.

mod analysis;
mod cost_to_go;
mod crashes;
#[cfg(target_os = "linux")]
mod network;
mod random;
mod ranks;
mod shapes;
mod sides;
mod slices;
mod ties;
mod traps;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::run::Session;
use crate::control::Control;
use crate::engine::setup::Setup;
use crate::level::Level;
use crate::options::{Options, WorkDir};
use crate::report::Report;
use crate::report::SearchError;
use crate::store::{Budget, Disk};
use crate::testing::{TINY, Unsynced};

/// Set `SOKOLEAN_SEEDS` for a longer run.
fn cases() -> u32 {
    std::env::var("SOKOLEAN_SEEDS").map_or(400, |count| count.parse().unwrap())
}

fn in_dir(dir: &Path, options: &Options) -> Options {
    Options { work_dir: WorkDir::At(dir.to_owned()), ..options.clone() }
}

/// [`super::solve`], with a chance to change the setup. Unless that says otherwise, the engine does it all.
fn solve_with(
    level: &Level,
    options: &Options,
    disk: Arc<dyn Disk>,
    stop: &AtomicBool,
    change: impl FnOnce(&mut Setup),
) -> Result<Report, SearchError> {
    let control = Control::new(stop, None);
    let mut session = Session::new(level, options, &control)?;
    if let Some((_, setup)) = &mut session.plan {
        setup.dijkstra = false;
        change(setup);
        if setup.haste > 1 {
            setup.most_effort = setup.most_effort.min(16_000_000);
            setup.first_growth = 600;
        }
    }
    session.run(options, disk, &mut |_| {})
}
