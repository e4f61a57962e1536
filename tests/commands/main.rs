//! The commands that search, run as a user runs them.

#[allow(dead_code)]
#[path = "../formats/support.rs"]
mod common;
#[allow(dead_code)]
#[path = "../formats/strategies.rs"]
mod strategies;
mod support;

mod analyze;
mod answers;
mod collections;
mod cost_to_go;
mod in_hand;
mod known;
#[cfg(target_os = "linux")]
mod memory;
mod morning;
mod optimize;
mod overwriting;
mod recipes;
mod released;
mod rounds;
mod several;
mod stops;
mod work_dirs;
